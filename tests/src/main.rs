//! Each test runs a case from `project/cases/` in real Godot, and measures what it recorded.
//! `cargo xtask test -- --nocapture` prints the figures.

mod ambience;
mod case;
mod doors;
mod editor;
mod lifecycle;
mod listeners;
mod measure;
mod scripting;
mod streams;
mod walking;
