//! What colliders do to a point sound's paths, and the detours round them.
//!
//! `path_occlusions.rs` chooses which paths get rays, and `tracer.rs` measures one straight segment of a path.

mod bounce;
mod copy_check;
mod coverage;
mod detour;
mod detour_search;
mod diffraction;
mod edges;
mod foreseen;
mod line_of_sight;
mod navigation;
mod path_occlusions;
mod ray_log;
mod recorded_rays;
pub mod rules;
mod segment_cache;
mod tracer;

pub(crate) use bounce::{SurveyCache, open_air_at, scatter, survey_room};
pub(crate) use foreseen::Foreseen;
pub(crate) use path_occlusions::PathOcclusions;
pub use ray_log::{DebugLine, DebugLineKind};
pub(crate) use recorded_rays::{RayRecorder, RecordedRays};
pub(crate) use tracer::{OcclusionRequest, OcclusionTracer};
