//! Prepares Godot's audio streams, so that a sound can lose its voice and later resume where it would have been.

mod live;
mod looped;
mod player;
mod polyphonic;
mod prepared;
mod randomizer;
mod wav;

pub use live::{silence, unsilence};
pub use looped::{Loop, Loops};
pub use player::{new_player, playable_pitch, player_viewport};
pub use prepared::{Audio, LOOPING, Parameters, PreparedStream};
