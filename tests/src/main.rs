//! Each test runs a case from `project/cases/` in real Godot, and measures what it recorded.
//! `cargo xtask test -- --nocapture` prints the figures.

mod adoption;
mod ambience;
mod api;
mod baking;
mod case;
mod chaos;
mod doors;
mod drop_in;
mod editor;
mod harness;
mod headphones;
mod hearing;
mod inspecting;
mod leaves;
mod lifecycle;
mod limits;
mod listeners;
mod loudness;
mod manual;
mod measure;
mod messy;
mod occlusion;
mod output;
mod point_lifecycle;
mod point_paths;
mod point_voices;
mod renderer;
mod reverb;
mod room_shapes;
mod scripting;
mod streams;
mod surfaces;
mod timekeeping;
mod vehicles;
mod walking;
