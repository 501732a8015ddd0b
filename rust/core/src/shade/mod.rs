//! What stands in a point sound's way, and how the sound gets round it.

mod bounce;
mod cover;
mod edges;
mod gate;
mod ledger;
mod line;
mod material;
mod memo;
mod mesh;
mod obstacles;
mod path;
mod rays;
pub mod rules;
mod search;
mod shades;
mod sight;
mod solids;
mod witness;

pub(crate) use bounce::{ListenerSurveys, Openness, openness_at, scatter, survey_room};
pub use gate::Gate;
pub use ledger::{Stroke, StrokeKind};
pub use line::Shade;
pub(crate) use line::{Probe, Span, Subject};
pub use material::Material;
pub use mesh::Navigation;
pub use obstacles::{Obstacles, Vehicle};
pub use rays::{BodyId, Carriers, Hit, PartId, Rays};
pub(crate) use shades::Shades;
pub use solids::{Body, BodyKind, Form, Geometry, Part};
