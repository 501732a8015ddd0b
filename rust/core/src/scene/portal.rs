//! An opening between two zones, and the door in it.

use glam::{Affine3A, Vec3};
use petgraph::stable_graph::EdgeIndex;
use serde::{Deserialize, Serialize};

use super::zone::ZoneId;
use crate::geometry::Opening;
use crate::slots::Slot;
use crate::units::{Decibels, Hertz};

/// The host's id for a portal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PortalId(pub u64);

/// An opening between two zones.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Portal {
    /// A name for messages.
    pub name: String,
    /// Maps a unit cube onto the portal's box: X and Y span the opening, Z is the blend depth.
    pub transform: Affine3A,
    /// The zones that it joins, in either order. An empty one is found by probing.
    pub zones: [Option<ZoneId>; 2],
    /// What it lets through.
    pub door: Door,
    /// The portal carries sound only while the listener is this close to it.
    pub activation_radius: Option<f32>,
}

/// A door or a pane: the gain and the low-pass cutoff of an opening, from shut to open. This is why a shut door
/// muffles.
///
/// ```
/// # use propagation_core::{Hertz, scene::Door};
/// let ajar = Door { openness: 0.5, open_cutoff: Hertz(8000.0), ..Door::default() };
/// assert_eq!(ajar.transmission(), 0.55);
/// assert_eq!(ajar.cutoff(), Hertz(2000.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Door {
    /// 0 is shut and 1 is open.
    pub openness: f32,
    /// Linear gain when open.
    pub open_transmission: f32,
    /// Linear gain when shut.
    pub closed_transmission: f32,
    /// Cutoff when open.
    pub open_cutoff: Hertz,
    /// Cutoff when shut.
    pub closed_cutoff: Hertz,
}

impl Default for Door {
    fn default() -> Self {
        Self {
            openness: 1.0,
            open_transmission: 1.0,
            closed_transmission: 0.1,
            open_cutoff: Hertz::OPEN,
            closed_cutoff: Hertz::MUFFLED,
        }
    }
}

impl Door {
    /// The linear gain at the present openness.
    pub fn transmission(&self) -> f32 {
        self.closed_transmission * (1.0 - self.openness) + self.open_transmission * self.openness
    }

    pub(crate) fn gain(&self) -> Decibels {
        Decibels::from_amplitude(self.transmission())
    }

    /// The low-pass cutoff at the present openness.
    pub fn cutoff(&self) -> Hertz {
        self.closed_cutoff.lerp(self.open_cutoff, self.openness)
    }

    /// How far through this door's opening a point is: 0 on the -Z side and 1 on the +Z side.
    ///
    /// ```
    /// # use glam::{Affine3A, Vec3};
    /// # use propagation_core::{geometry::Opening, scene::Door};
    /// let opening = Opening::of(Affine3A::from_scale(Vec3::new(1.0, 2.0, 1.0))).unwrap();
    /// let leaning = Vec3::new(0.0, 0.0, -0.25);
    /// assert_eq!(Door::default().blend(&opening, leaning), 0.25);
    /// assert_eq!(Door { openness: 0.0, ..Door::default() }.blend(&opening, leaning), 0.0);
    /// ```
    pub fn blend(&self, opening: &Opening, point: Vec3) -> f32 {
        let band = (2.0 * opening.half_size.z * self.blend_band()).max(1e-6);
        (0.5 + opening.to_local(point).z / band).clamp(0.0, 1.0)
    }

    /// The share of the box's depth over which the two sides blend. It narrows as the door shuts or transmits less, so
    /// that leaning on a shut door or a pane of glass does not let the other side's sound in.
    fn blend_band(&self) -> f32 {
        (2.0 * self.openness).min((self.transmission() - 0.1) / 0.4).clamp(0.0, 1.0)
    }

    /// Whether a leaf or a pane stands in the opening.
    pub(crate) fn is_filled(&self) -> bool {
        !self.is_passable() || self.transmission() <= 0.25
    }

    /// Whether it is open enough to be walked through.
    pub(crate) fn is_passable(&self) -> bool {
        self.openness >= 0.5
    }
}

/// A portal's place in the zone graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    /// The zones on the -Z and +Z sides.
    pub sides: [Slot; 2],
    pub edge: EdgeIndex,
}

pub(crate) struct PlacedPortal {
    pub portal: Portal,
    pub opening: Opening,
    /// The door's present gain and cutoff, worked out once because every search reads them.
    pub gain: Decibels,
    pub cutoff: Hertz,
    /// The door's gain when it last took a step (see `DOOR_STEP`).
    pub stepped_to: Decibels,
    pub link: Option<Link>,
    /// Whether `portal.zones` runs from +Z to -Z. It is kept for when those zones are unloaded.
    pub reversed: Option<bool>,
    /// Whether `link` must be looked up again.
    pub stale: bool,
}
