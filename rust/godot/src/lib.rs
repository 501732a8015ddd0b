//! The Audio Propagation GDExtension.
//!
//! Nodes only hold properties and report changes. In each physics tick the manager has `sync` read the changed nodes
//! into the core, ticks the core, hands its commands to `output`, and then emits signals. `manager/tick.rs` lists those
//! steps.
//!
//! A module imports only from those before it:
//!
//! Layers: late_binding < convert < background < changes < input < relay < round_robin < pace < autoload <
//! resources < streams < solids < nodes < sync < checks < drawing < output < manager < visualizer < baking <
//! editor < entry
//!
//! Everything runs on the main thread, apart from `output/audio_thread`, `streams/wav_loop`, the jobs of
//! `background.rs`, `manager/solver_thread.rs` and `baking/worker.rs`. A game may also load scenes on a thread of its
//! own, so the statics that node setters reach are behind locks.

mod autoload;
mod background;
mod baking;
mod changes;
mod checks;
mod convert;
mod drawing;
mod editor;
mod entry;
mod input;
mod late_binding;
mod manager;
mod nodes;
mod output;
mod pace;
mod relay;
mod resources;
mod round_robin;
mod solids;
mod streams;
mod sync;
mod visualizer;
