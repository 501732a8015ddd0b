//! A room, an open place, a body of water, or the outdoors.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

use super::material::Material;
use super::reverb_profile::{Formula, ReverbMode};
use crate::geometry::{CustomShape, Region, Shape};
use crate::units::{Decibels, Hertz};

/// The host's id for a zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ZoneId(pub u64);

/// What fills a zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Medium {
    /// Air.
    #[default]
    Air,
    /// Water. The zone's whole boundary is its surface.
    Water,
}

/// A volume that sound fills.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    /// A name for messages. It also breaks ties between overlapping zones.
    pub name: String,
    /// From the zone's space to the world's.
    pub transform: Affine3A,
    /// The zone is the union of these. Each has a transform into the zone's space.
    pub shapes: Vec<(Shape, Affine3A)>,
    /// Decides what is inside instead of `shapes`, which then only give the zone's size.
    #[serde(skip)]
    pub custom: Option<CustomShape>,
    /// Holds whatever no other zone does, and ignores its shapes.
    pub outdoors: bool,
    /// Whether it has walls. If not, sound crosses its boundary freely.
    #[serde(default = "usually_enclosed")]
    pub enclosed: bool,
    /// What fills it.
    #[serde(default)]
    pub medium: Medium,
    /// The higher one wins where zones overlap.
    pub priority: i32,
    /// Added to every source in the zone.
    pub base_volume: Decibels,
    /// The depth over which membership rises from 0 to 1.
    pub entry_fade_meters: f32,
    /// The zone carries sound only while the listener is this close to it.
    pub activation_radius: Option<f32>,
    /// Extra loss along a leg in this zone. It may be negative.
    pub muffling_db_per_meter: f32,
    /// The linear gain of a point sound that comes straight through its walls. With 0, only the other zone's walls
    /// count.
    #[serde(default)]
    pub wall_transmission: f32,
    /// The cutoff of what its walls let through.
    #[serde(default = "usual_wall_cutoff")]
    pub wall_cutoff: Hertz,
    /// Whether the walls of the rooms between a sound and the listener count too. They do if this is set in each of
    /// the two end zones whose walls transmit.
    #[serde(default)]
    pub counts_every_wall: bool,
    /// The physics layers of each kind of collider that its walls were baked from. A wall with no collider counts as
    /// being on none. If all of them occlude, a line that meets no collider passes no wall. A snapshot has no
    /// colliders, so it leaves this out.
    #[serde(skip)]
    pub wall_layers: Vec<u32>,
    /// What its surfaces are like, on average.
    #[serde(default)]
    pub material: Material,
    /// Where its reverb comes from.
    #[serde(default)]
    pub reverb: ReverbMode,
    /// What turns its measurements into reverb, in place of the world's.
    #[serde(skip)]
    pub formula: Option<Formula>,
}

impl Zone {
    /// Whether the faces of its shapes are its walls. They are not for the outdoors or an overlay, or if a script
    /// decides its shape.
    pub(crate) fn has_walls(&self) -> bool {
        !self.outdoors && self.custom.is_none() && !self.is_overlay()
    }

    /// Whether it is an open zone or a body of water. Paths ignore those: an overlay lies over a room or the outdoors,
    /// and adds its own reverb, beds and losses to what is heard there.
    pub fn is_overlay(&self) -> bool {
        !self.outdoors && (!self.enclosed || self.medium == Medium::Water)
    }

    /// Whether each of its walls is known to have a collider on one of these physics layers.
    pub(crate) fn has_walls_on(&self, layers: u32) -> bool {
        !self.wall_layers.is_empty() && self.wall_layers.iter().all(|own| own & layers != 0)
    }

    /// How far inside its `region` a point is, from 0 at the surface to 1 at `entry_fade_meters`. An overlay fades only
    /// from its sides, so that a footstep on its floor is well inside it.
    pub fn membership(&self, region: &Region, point: Vec3) -> f32 {
        match self.is_overlay() {
            true if region.contains(point) => region.depth_from_sides(point, self.entry_fade_meters).share,
            _ => region.membership(point, self.entry_fade_meters),
        }
    }

    /// The space that its shapes take up in the world.
    pub fn region(&self) -> Region {
        Region::new(&self.shapes, self.transform, self.custom.clone())
    }
}

impl Default for Zone {
    fn default() -> Self {
        Self {
            name: String::new(),
            transform: Affine3A::IDENTITY,
            shapes: Vec::new(),
            custom: None,
            outdoors: false,
            enclosed: true,
            medium: Medium::Air,
            priority: 0,
            base_volume: Decibels::UNITY,
            entry_fade_meters: 0.0,
            activation_radius: None,
            muffling_db_per_meter: 0.0,
            wall_transmission: 0.0,
            wall_cutoff: usual_wall_cutoff(),
            counts_every_wall: false,
            wall_layers: Vec::new(),
            material: Material::default(),
            reverb: ReverbMode::FromShape,
            formula: None,
        }
    }
}

fn usually_enclosed() -> bool {
    true
}

fn usual_wall_cutoff() -> Hertz {
    Hertz::MUFFLED
}
