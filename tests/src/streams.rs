use std::num::NonZero;

use mp3lame_encoder::{Builder, FlushGap, MonoPcm};
use propagation_harness::audio::Clip;
use vorbis_rs::VorbisEncoderBuilder;

use crate::case::{Project, record};
use crate::measure::*;

const RATE: u32 = 44_100;

pub fn ogg(samples: &[f32]) -> Vec<u8> {
    let mut builder =
        VorbisEncoderBuilder::new_with_serial(NonZero::new(RATE).unwrap(), NonZero::new(1).unwrap(), Vec::new(), 1);
    let mut encoder = builder.build().unwrap();
    samples.chunks(1024).for_each(|block| encoder.encode_audio_block([block]).unwrap());
    encoder.finish().unwrap()
}

/// Encodes an MP3 with the LAME header that audio editors write, which gives the length of the encoder's padding.
fn mp3(samples: &[f32]) -> Vec<u8> {
    let mut builder = Builder::new().unwrap();
    builder.set_num_channels(1).unwrap();
    builder.set_sample_rate(RATE).unwrap();
    let mut encoder = builder.build().unwrap();
    let (mut bytes, mut header) = (Vec::with_capacity(100_000), Vec::with_capacity(10_000));
    encoder.encode_to_vec(MonoPcm(samples), &mut bytes).unwrap();
    encoder.flush_to_vec::<FlushGap>(&mut bytes).unwrap();
    encoder.lame_tag_encode_to_vec(&mut header).unwrap();
    bytes[..header.len()].copy_from_slice(&header);
    bytes
}

/// A project with one second of 200 Hz as `tone.wav`, `tone.ogg` and `tone.mp3`.
pub fn with_imported_tones() -> Project {
    let samples: Vec<_> =
        (0..RATE).map(|n| 0.1 * (std::f32::consts::TAU * 200.0 * n as f32 / RATE as f32).sin()).collect();
    let project = Project::new();
    let wav = Clip { frames: samples.iter().map(|&sample| [sample; 2]).collect(), rate: RATE as f32 };
    wav.save(&project.root.join("tone.wav")).unwrap();
    project.write("tone.ogg", ogg(&samples));
    project.write("tone.mp3", mp3(&samples));
    project.import().ensure_clean().unwrap();
    project
}

#[test]
fn files_imported_with_default_settings_loop_without_a_gap() {
    let take = with_imported_tones().record("ambience.imported_loops");
    for kind in ["wav", "ogg", "mp3"] {
        let clip = take.span(kind);
        let quietest = clip.windows(0.005, 0.001).map(|window| window.db()).fold(f32::MAX, f32::min);
        near(&format!("{kind}, quietest 5 ms"), quietest, TONE_DB, 1.0);
        // Skipping a single sample at the loop point would give a ratio of 2.
        within(&format!("{kind}, click ratio"), click_ratio(&clip, 200.0), ..1.5);
    }
}

#[test]
fn a_stream_that_cannot_loop_is_started_again() {
    near("level", record("ambience.randomizer").span("later").db(), TONE_DB, 0.5);
}
