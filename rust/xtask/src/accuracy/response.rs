//! Renders a click as the listener would hear it, and measures its clarity.

use anyhow::{Context, Result};
use glam::Vec3;
use propagation_core::scene::{Attenuation, Extent, Play, PlayId, Sound, SoundId};
use propagation_core::voices::{ReverbParams, VoiceCommand, VoiceParams};
use propagation_core::{Decibels, Propagator, Settings};
use propagation_harness::audio::Clip;
use propagation_render::{
    Arrival, BLOCK, Control, Frame, Input, PanLaw, Placement, Return, ReverbSend, VoiceMix, VoiceSettings,
};

const RATE: f32 = 24_000.0;
/// The octaves at 500 Hz and 1 kHz.
const BAND: [f32; 2] = [354.0, 1414.0];
const EARLY_SECONDS: f32 = 0.05;
/// Enough ticks for every send and return to settle.
const TICKS: usize = 40;

/// One sample, after a block of silence that leaves room for the band filter's ringing.
struct Click(usize);

impl Input for Click {
    fn pull(&mut self, _: f32, frames: &mut [Frame]) -> usize {
        frames.iter_mut().zip(self.0..).for_each(|(frame, index)| *frame = [f32::from(index == BLOCK); 2]);
        self.0 += frames.len();
        frames.len()
    }
}

/// The energy in the first 50 ms over that in the rest, with no limit on room gain.
pub fn clarity_db(mut core: Propagator, source: Vec3, listener: Vec3) -> Result<f32> {
    core.set_settings(Settings { max_room_gain: None, ..core.settings() });
    let play = Play {
        id: PlayId(0),
        from: 0.0,
        extent: Extent::Unknown,
        pitch: 1.0,
        gain: Decibels::UNITY,
        is_captured: false,
    };
    let attenuation = Attenuation { unit_size: 1.0, ..Attenuation::default() };
    core.sounds.set(
        SoundId(0),
        Sound { position: source, attenuation, delayed: false, plays: vec![play], ..Sound::default() },
    );
    let mut voice = None;
    for _ in 0..TICKS {
        core.tick(Some(listener), 1.0 / 60.0);
        for (_, command) in core.sounds.commands() {
            voice = if let VoiceCommand::Set(params) = command { Some(*params) } else { None };
        }
    }
    let response = render(&voice.context("the click has no voice")?, core.sounds.reverbs());
    let start = response.frames.iter().position(|frame| frame[0].abs() > 1e-12).context("the click is silent")?;
    let (response, split) = (response.band(BAND), start as f32 / RATE + EARLY_SECONDS);
    let energy_db = |part: Clip| part.db() + Decibels::from_power(part.seconds()).0;
    Ok(energy_db(response.between(0.0, split)) - energy_db(response.between(split, f32::INFINITY)))
}

/// Plays the click from all round, until its longest tail has fallen 30 dB.
fn render(voice: &VoiceParams, reverbs: &[Option<ReverbParams>]) -> Clip {
    let (mut control, mut renderer) = Control::new(RATE, 1.0, PanLaw::Sine);
    let placement = Placement::default();
    for (slot, reverb) in reverbs.iter().enumerate() {
        let Some(ReverbParams { character, heard, feed, generation }) = *reverb else { continue };
        let (gain, cutoff, feed) = (heard.gain, heard.cutoff.0, feed.map(|(slot, gain)| ReverbSend { slot, gain }));
        control.set_reverb(slot, Return { character, destination: 0, gain, placement, cutoff, feed, generation });
    }
    let main = Arrival { gain: voice.gain, cutoff: voice.cutoff.0, placement, delay: 0.0 };
    let [second, third] = voice
        .extras
        .map(|extra| extra.map(|it| Arrival { gain: it.gain, cutoff: it.cutoff.0, placement, delay: it.delay }));
    let mix = VoiceMix {
        arrivals: [Some(main), second, third],
        sends: voice.sends.iter().enumerate().map(|(slot, &gain)| ReverbSend { slot, gain }).collect(),
        send_cutoff: voice.send_cutoff.0,
        reflections: voice.reflections,
        ..VoiceMix::default()
    };
    let handle = control.start(Box::new(Click(0)), Default::default(), 0.0);
    control.set(&handle, VoiceSettings { pitch: 1.0, mix, ..VoiceSettings::default() });
    control.finish_tick(0.0);
    let seconds = reverbs.iter().flatten().map(|reverb| reverb.character.decay[0]).fold(0.5, f32::max) / 2.0;
    let mut blocks = vec![[[0.0; 2]; BLOCK]; ((seconds * RATE) as usize / BLOCK + 4).next_power_of_two()];
    for block in &mut blocks {
        renderer.read(0, 0, 1, block);
        renderer.end_block();
    }
    Clip { frames: blocks.into_flattened(), rate: RATE }
}
