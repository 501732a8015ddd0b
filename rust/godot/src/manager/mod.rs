//! The `PropagationManager` autoload, which runs propagation in a game. Start at `tick.rs`.

mod adoption;
mod arguments;
mod debug;
mod hearing;
mod listener;
mod methods;
mod monitors;
mod node;
mod queries;
mod runtime;
mod settings;
mod solver_thread;
mod tick;

pub use queries::inspect_world;
pub use settings::{ManagerSettings, hrtf_path_from_project, register_project_settings};
