//! How far open a door is, judged from where its leaf stands.

use glam::{Affine3A, Quat};

/// Poses that differ by less than this turn, in radians, belong to a sliding door.
const SMALLEST_SWING: f32 = 0.02;
const SMALLEST_SLIDE_METERS: f32 = 0.001;

/// The two ends of a hinged or sliding door's travel.
///
/// ```
/// # use glam::{Affine3A, Vec3};
/// # use propagation_core::scene::DoorPoses;
/// let turned = Affine3A::from_rotation_y;
/// let hinged = DoorPoses { closed: turned(0.0), open: turned(1.6) };
/// for either_way in [0.4, -0.4] {
///     assert!((hinged.progress(turned(either_way)).unwrap() - 0.25).abs() < 1e-3);
/// }
///
/// let slid = |x| Affine3A::from_translation(Vec3::X * x);
/// let sliding = DoorPoses { closed: slid(1.0), open: slid(3.0) };
/// assert_eq!(sliding.progress(slid(2.0)), Some(0.5));
/// assert_eq!(sliding.progress(slid(9.0)), Some(1.0));
/// assert_eq!(DoorPoses { closed: slid(1.0), open: slid(1.0) }.progress(slid(2.0)), None);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DoorPoses {
    /// The leaf when shut.
    pub closed: Affine3A,
    /// The leaf when fully open.
    pub open: Affine3A,
}

impl DoorPoses {
    /// From 0 (shut) to 1 (open), or `None` if the poses are alike or unusable.
    pub fn progress(&self, now: Affine3A) -> Option<f32> {
        let turn_to = |pose: Affine3A| rotation(self.closed).angle_between(rotation(pose));
        let slide = self.open.translation - self.closed.translation;
        let swing = turn_to(self.open);
        let progress = if swing > SMALLEST_SWING {
            turn_to(now) / swing
        } else if slide.length() > SMALLEST_SLIDE_METERS {
            (now.translation - self.closed.translation).dot(slide) / slide.length_squared()
        } else {
            return None;
        };
        progress.is_finite().then(|| progress.clamp(0.0, 1.0))
    }
}

fn rotation(pose: Affine3A) -> Quat {
    pose.to_scale_rotation_translation().1.normalize()
}
