//! Reads nodes and colliders into the core's scene, for the game and the editor alike.
//!
//! `reader` is the only code that turns a node into a part of the scene. A game calls it through the [`Registry`],
//! which reads only the nodes that may have changed. The editor and the level checks call it for every node.
//! Godot's own players report no changes, so `adoption` polls them.

mod adoption;
mod areas;
mod backlog;
mod capture_link;
mod carried;
mod colliders;
mod doors;
mod listener;
mod noises;
mod reader;
mod record_kind;
mod registry;
mod sensors;
mod sounds;
mod world;

pub use adoption::{Adoption, Intercept};
pub use capture_link::{CaptureLink, Feed, Grant};
pub use colliders::ColliderSync;
pub use listener::{Listener, find_listeners, why_no_listener};
pub use noises::NoiseBatch;
pub use reader::{BedAudio, BedDeclaration, Declared, remove_from_scene};
pub use registry::{MoveCheck, Reading, Registry};
pub use sensors::Sensor;
pub use sounds::{Noise, PlayAudio, PlayInput, PointSounds, node_of};
pub use world::World;
