//! Detects the streams that are started on a polyphonic playback, which is how an animation's audio track plays its
//! keys.
//!
//! Godot does not announce them. But a stream's id is its slot in the high bits and a count from 1 in the low bits, so
//! the next id can be predicted and tested.

use godot::classes::AudioStreamPlaybackPolyphonic;
use godot::prelude::*;

const SLOT_SHIFT: u32 = 32;
/// How many counts ahead to test, since streams that came and went between two polls leave a gap.
const LONGEST_GAP: i64 = 8;

#[derive(Default)]
pub struct PolyphonicStreams {
    playing: Vec<i64>,
    count: i64,
    /// A stream has started since this was last cleared.
    pub has_new_stream: bool,
}

impl PolyphonicStreams {
    pub fn poll(&mut self, playback: &Gd<AudioStreamPlaybackPolyphonic>) {
        // A new stream takes the first free slot.
        let next = |substreams: &Self| {
            let counts = substreams.count + 1..=substreams.count + LONGEST_GAP;
            let slots = 0..=substreams.playing.len() as i64;
            let mut ids = counts.flat_map(|count| slots.clone().map(move |slot| (slot << SLOT_SHIFT | count, count)));
            ids.find(|&(id, _)| playback.is_stream_playing(id))
        };
        while let Some((id, count)) = next(self) {
            self.playing.push(id);
            (self.count, self.has_new_stream) = (count, true);
        }
        self.playing.retain(|&id| playback.is_stream_playing(id));
    }

    pub fn is_empty(&self) -> bool {
        self.playing.is_empty()
    }
}
