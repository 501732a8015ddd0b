//! Makes an `AudioStreamRandomizer`'s choices.
//!
//! Godot makes them afresh each time a player starts, and does not tell. A sound that loses its voice would come
//! back as another, and one without a voice would not know when to finish.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use godot::classes::audio_stream_randomizer::PlaybackMode;
use godot::classes::{AudioStream, AudioStreamRandomizer};
use godot::global::randf_range;
use godot::prelude::*;
use propagation_core::Decibels;

/// The index of each randomizer's last choice, for the modes that depend on it.
static LAST_CHOICES: Mutex<BTreeMap<InstanceId, i32>> = Mutex::new(BTreeMap::new());

pub(super) struct Choice {
    pub stream: Gd<AudioStream>,
    pub pitch: f32,
    pub gain: Decibels,
}

/// `None` if its pool is empty.
pub(super) fn choose(randomizer: &Gd<AudioStreamRandomizer>) -> Option<Choice> {
    let mut last_choices = LAST_CHOICES.lock().unwrap_or_else(PoisonError::into_inner);
    let last = last_choices.get(&randomizer.instance_id()).copied();
    if last.is_none() {
        last_choices.retain(|id, _| id.lookup_validity());
    }
    let index = choose_index(randomizer, last)?;
    last_choices.insert(randomizer.instance_id(), index);
    let either_way = |range: f32| if range.is_finite() { randf_range(-1.0, 1.0) as f32 * range } else { 0.0 };
    Some(Choice {
        stream: randomizer.get_stream(index)?,
        pitch: either_way(randomizer.get_random_pitch().ln()).exp(),
        gain: Decibels(either_way(randomizer.get_random_volume_offset_db())),
    })
}

fn choose_index(randomizer: &Gd<AudioStreamRandomizer>, last: Option<i32>) -> Option<i32> {
    let filled = || (0..randomizer.get_streams_count()).filter(|&index| randomizer.get_stream(index).is_some());
    let weight = |index: i32| f64::from(randomizer.get_stream_probability_weight(index));
    let mut pool: Vec<_> = filled().filter(|&index| weight(index) > 0.0).collect();
    match randomizer.get_playback_mode() {
        PlaybackMode::SEQUENTIAL => return filled().find(|&index| Some(index) > last).or(filled().next()),
        PlaybackMode::RANDOM_NO_REPEATS if pool.len() > 1 => pool.retain(|&index| Some(index) != last),
        _ => {}
    }
    let mut left = randf_range(0.0, pool.iter().copied().map(weight).sum());
    let drawn = pool.iter().find(|&&index| {
        left -= weight(index);
        left < 0.0
    });
    drawn.or(pool.last()).copied()
}
