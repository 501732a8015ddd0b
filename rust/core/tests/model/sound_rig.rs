//! Runs a propagator's point sounds, and records what it asks of their voices.

use std::collections::BTreeMap;

use glam::Vec3;
use propagation_core::Propagator;
use propagation_core::scene::{Sound, SoundId};
use propagation_core::voices::{PlayEvent, VoiceCommand, VoiceId, VoiceParams};

use crate::level::{DT, Rig};

/// A propagator, with the point sound voices that its commands describe, and a log of their events.
#[derive(Default)]
pub struct SoundRig {
    pub core: Propagator,
    /// Each voice's play, and its latest parameters.
    pub voices: BTreeMap<VoiceId, (u64, Option<VoiceParams>)>,
    pub ticks: usize,
    /// The play, the tick and the playhead of each start.
    pub starts: Vec<(u64, usize, f64)>,
    /// The play and the tick of each stop.
    pub stops: Vec<(u64, usize)>,
    /// The play and the tick of each `Finished` event.
    pub finishes: Vec<(u64, usize)>,
    /// The moment of each start, within its tick.
    pub start_seconds: Vec<f32>,
}

impl SoundRig {
    pub fn of(rig: Rig) -> Self {
        Self { core: rig.core, ..Self::default() }
    }

    pub fn with_voices(count: usize) -> Self {
        let mut rig = Rig::default();
        rig.configure(|settings| settings.max_sound_voices = count);
        Self::of(rig)
    }

    pub fn set(&mut self, id: u64, sound: Sound) {
        self.core.sounds.set(SoundId(id), sound);
    }

    pub fn run(&mut self, listener: Vec3, ticks: usize) {
        for _ in 0..ticks {
            self.core.tick(Some(listener), DT);
            for &(voice, command) in self.core.sounds.commands() {
                match command {
                    VoiceCommand::Start { audio, playhead, wait } => {
                        assert!(
                            self.voices.insert(voice, (audio.0, None)).is_none()
                                && voice < self.core.settings().max_sound_voices
                        );
                        assert!((0.0..DT).contains(&wait));
                        self.start_seconds.push(self.ticks as f32 * DT + wait);
                        self.starts.push((audio.0, self.ticks, playhead));
                    }
                    VoiceCommand::Set(params) => {
                        assert!(params.gain.is_finite() && params.direction.is_normalized(), "{params:?}");
                        self.voices.get_mut(&voice).unwrap().1 = Some(params);
                    }
                    VoiceCommand::Stop => {
                        self.stops.push((self.voices.remove(&voice).unwrap().0, self.ticks));
                    }
                }
            }
            let finished = self.core.sounds.events().iter().filter(|event| event.2 == PlayEvent::Finished);
            self.finishes.extend(finished.map(|event| (event.1.0, self.ticks)));
            self.ticks += 1;
        }
    }

    pub fn params(&self, play: u64) -> VoiceParams {
        self.voices.values().find(|voice| voice.0 == play).unwrap().1.unwrap()
    }

    pub fn voiced(&self) -> Vec<u64> {
        let mut plays: Vec<_> = self.voices.values().map(|voice| voice.0).collect();
        plays.sort_unstable();
        plays
    }
}
