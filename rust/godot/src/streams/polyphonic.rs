//! Follows the streams that are played through a polyphonic playback, as an animation's audio track plays its keys.
//!
//! Godot does not announce them. But each one's id is its slot, then a count from 1, and an id can be asked about.

use godot::classes::AudioStreamPlaybackPolyphonic;
use godot::prelude::*;

const SLOT_SHIFT: u32 = 32;
/// Streams that came and went between two looks leave a gap in the count.
const LONGEST_GAP: i64 = 8;

#[derive(Default)]
pub(super) struct PolyphonicStreams {
    playing: Vec<i64>,
    count: i64,
    /// One has started since this was last taken.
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
