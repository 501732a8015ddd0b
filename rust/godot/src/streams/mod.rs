//! Prepares Godot's audio streams, so that a sound can lose its voice and later resume where it would have been.

mod live;
mod looped;
mod parameters;
mod player;
mod polyphonic;
mod prepared;
mod randomizer;
mod wav;
mod wav_loop;

pub use looped::{Loop, Loops};
pub use parameters::{ParameterPlayer, Parameters};
pub use player::{is_own_player, new_player, player_viewport};
pub use polyphonic::PolyphonicStreams;
pub use prepared::{LOOPING, PreparedStream, new_play_id};
