//! Synthesises the demo's sounds.

mod beds;
mod parts;
mod props;

use std::fs;
use std::path::Path;

use anyhow::Result;

use parts::Loop;

/// Values of the WAV importer's `edit/loop_mode`.
const PLAYS_ONCE: u8 = 1;
const LOOPS: u8 = 2;

fn all() -> Vec<(String, Loop, u8)> {
    let loops = [
        ("rain", beds::rain()),
        ("machinery", beds::machinery()),
        ("stove", beds::stove()),
        ("dehumidifier", props::dehumidifier()),
        ("radio", props::radio()),
    ];
    let steps = (1..=3).map(|number| (format!("step_{number}"), props::step(number), PLAYS_ONCE));
    let loops = loops.into_iter().map(|(name, sound)| (name.to_owned(), sound, LOOPS));
    let knocks = [
        ("can", props::can()),
        ("clap", props::clap()),
        ("shot", props::shot()),
        ("pick", props::pick()),
        ("hammer", props::hammer()),
    ];
    let knocks = knocks.map(|(name, sound)| (name.to_owned(), sound, PLAYS_ONCE));
    loops.chain(steps).chain(knocks).collect()
}

pub fn write_all(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for (name, sound, loop_mode) in all() {
        sound.0.save(&folder.join(format!("{name}.wav")))?;
        let settings = folder.join(format!("{name}.wav.import"));
        if !settings.exists() {
            let text =
                format!("[remap]\n\nimporter=\"wav\"\n\n[params]\n\nedit/loop_mode={loop_mode}\ncompress/mode=0\n");
            fs::write(settings, text)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_sound_clips_has_a_seam_or_is_cut_short() {
        for (name, Loop(clip), loop_mode) in all() {
            let frames = &clip.frames;
            assert!(frames.as_flattened().iter().all(|sample| sample.abs() < 1.0), "{name}");
            if loop_mode == LOOPS {
                let steps = frames.windows(2).map(|pair| (pair[1][0] - pair[0][0]).powi(2));
                let usual_step = (steps.sum::<f32>() / frames.len() as f32).sqrt();
                assert!((frames[0][0] - frames[frames.len() - 1][0]).abs() < 3.0 * usual_step, "{name}");
            } else {
                assert!(
                    clip.between(clip.seconds() - 0.01, clip.seconds()).db_or_silence() < clip.db() - 40.0,
                    "{name}"
                );
            }
        }
    }
}
