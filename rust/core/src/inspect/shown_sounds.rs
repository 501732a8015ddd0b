//! The model behind the sound visualiser: an indicator for each sound that arrives, and dots where its rays land.

use std::collections::BTreeMap;

use glam::{Mat3, Vec2, Vec3};
use ordered_float::OrderedFloat;

use crate::engine::Propagator;
use crate::occlusion::scatter;
use crate::scene::SoundId;
use crate::units::Decibels;
use crate::voices::ArrivedSound;

/// An indicator fades out over this time after its sound ends, so that even a click is seen.
const FADE_SECONDS: f32 = 0.7;
/// A continuing sound casts its rays again at this interval.
const BURST_SECONDS: f32 = 0.5;
/// The ray budget for one tick. The loudest sounds cast first, and the rest wait for a later tick.
const MAX_RAYS_PER_TICK: usize = 512;
/// A sound on the listener's own body and within this distance is the player's own, and is not shown.
const OWN_METERS: f32 = 2.5;
/// A dot is half as large once its ray has travelled this far.
const HALVING_METERS: f32 = 12.0;

/// A sound that is being shown. `Tag` is the host's label for it, such as a category.
pub struct ShownSound<Tag> {
    /// How the sound last arrived.
    pub arrived: ArrivedSound,
    /// The host's label.
    pub tag: Tag,
    /// Its loudness, from 0 at the threshold to 1 at 0 dB.
    pub size: f32,
    /// 1 while it sounds, and falling to 0 afterwards.
    pub strength: f32,
    until_burst: f32,
}

/// Where one of a sound's rays has landed.
pub struct Dot {
    /// A point just off the surface.
    pub point: Vec3,
    /// The surface's normal.
    pub normal: Vec3,
    /// The dot's size, from 0 to 1.
    pub size: f32,
}

/// The sounds that are shown.
pub struct ShownSounds<Tag> {
    sounds: BTreeMap<SoundId, ShownSound<Tag>>,
    bursts: u64,
}

impl<Tag> Default for ShownSounds<Tag> {
    fn default() -> Self {
        Self { sounds: BTreeMap::new(), bursts: 0 }
    }
}

impl<Tag: Clone> ShownSounds<Tag> {
    /// Fades every indicator. Call it at the start of a tick, before [`Self::follow`] renews those that still sound.
    pub fn fade(&mut self, dt: f32) {
        self.sounds.retain(|_, shown| {
            // A sound that has ended casts no more rays.
            shown.until_burst -= if shown.strength == 1.0 { dt } else { 0.0 };
            shown.strength -= dt / FADE_SECONDS;
            shown.strength > 0.0
        });
    }

    /// Adds or renews the sounds that arrived above `threshold` in the core's last tick.
    pub fn follow(&mut self, core: &Propagator, threshold: Decibels, mut tag_of: impl FnMut(&ArrivedSound) -> Tag) {
        let is_own = |arrived: &ArrivedSound| {
            let listener = core.pose(arrived.listener);
            arrived.carriers.first().is_some_and(|body| listener.carriers.first() == Some(body))
                && listener.position.is_some_and(|position| position.distance(arrived.position) < OWN_METERS)
        };
        for mut arrived in core.sounds.arrived_sounds().filter(|arrived| arrived.level > threshold && !is_own(arrived))
        {
            // A sound that is rendered for another listener is shown on the side that it is heard on.
            if arrived.listener > 0 {
                arrived.direction =
                    core.pose(0).head * (core.pose(arrived.listener).head.transpose() * arrived.direction);
            }
            let until_burst = match self.sounds.get(&arrived.sound) {
                // The end of an earlier play must not replace a later play that is still sounding.
                Some(held) if held.strength == 1.0 && held.arrived.play > arrived.play => continue,
                Some(held) if held.arrived.play >= arrived.play => held.until_burst,
                _ => 0.0,
            };
            let size = (1.0 - arrived.level.0 / threshold.0.min(-1.0)).clamp(0.0, 1.0);
            let shown = ShownSound { tag: tag_of(&arrived), arrived, size, strength: 1.0, until_burst };
            self.sounds.insert(shown.arrived.sound, shown);
        }
    }

    /// Casts `rays` rays from each sound that is due, and returns the dots where they landed.
    pub fn cast(&mut self, core: &Propagator, rays: usize) -> Vec<(Tag, Vec<Dot>)> {
        let mut due: Vec<_> = self.sounds.values_mut().filter(|shown| shown.until_burst <= 0.0).collect();
        due.sort_by_key(|shown| OrderedFloat(-shown.size));
        let bursts = due.into_iter().take((MAX_RAYS_PER_TICK / rays.max(1)).max(1)).map(|shown| {
            (shown.until_burst, self.bursts) = (BURST_SECONDS, self.bursts + 1);
            let (ArrivedSound { position, carriers, .. }, mut dots) = (&shown.arrived, Vec::new());
            scatter(&core.obstacles.colliders, *position, carriers, rays, self.bursts, |point, normal, meters| {
                dots.push(Dot { point, normal, size: shown.size / (1.0 + meters / HALVING_METERS) });
            });
            (shown.tag.clone(), dots)
        });
        bursts.collect()
    }

    /// The `count` most prominent sounds, loudest first.
    pub fn loudest(&self, count: usize) -> Vec<&ShownSound<Tag>> {
        let mut all: Vec<_> = self.sounds.values().collect();
        all.sort_by_key(|shown| OrderedFloat(-shown.size * shown.strength));
        all.truncate(count);
        all
    }
}

/// The place for a sound on the edge of a rectangle round the middle of a screen, whose Y runs down. Ahead is at the
/// top and behind at the bottom, however the head is tilted.
///
/// ```
/// # use glam::{Mat3, Vec2, Vec3};
/// # use propagation_core::inspect::edge_point;
/// let (half, stooping) = (Vec2::new(160.0, 90.0), Mat3::from_rotation_x(-1.0));
/// assert!(edge_point(Vec3::X, stooping, half).abs_diff_eq(Vec2::new(160.0, 0.0), 0.01));
/// assert!(edge_point(Vec3::NEG_Z, stooping, half).abs_diff_eq(Vec2::new(0.0, -90.0), 0.01));
/// assert!(edge_point(Vec3::new(-1.0, 5.0, 1.0), stooping, half).abs_diff_eq(Vec2::new(-160.0, 90.0), 0.01));
///
/// let mirrored = Mat3::from_diagonal(Vec3::new(-1.0, 1.0, 1.0));
/// assert!(edge_point(Vec3::new(1.0, 0.0, -1.0), mirrored, half).abs_diff_eq(Vec2::new(-160.0, -90.0), 0.01));
/// ```
pub fn edge_point(direction: Vec3, head: Mat3, half_size: Vec2) -> Vec2 {
    let right = (head * Vec3::X).with_y(0.0).normalize_or(Vec3::X);
    let behind = right.cross(Vec3::Y) * head.determinant().signum();
    let direction = Vec2::new(direction.dot(right), direction.dot(behind)).normalize_or(Vec2::NEG_Y);
    direction / direction.abs().max_element() * half_size
}
