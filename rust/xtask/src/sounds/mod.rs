//! Synthesises the demo's sounds.

mod beds;
mod parts;
mod props;

use std::fs;
use std::path::Path;

use anyhow::Result;
use propagation_harness::audio::Clip;

use parts::Loop;

/// The values of the WAV importer's `edit/loop_mode`.
const PLAYS_ONCE: u8 = 1;
const LOOPS: u8 = 2;

struct SoundFile {
    name: String,
    clip: Clip,
    loop_mode: u8,
}

fn all() -> Vec<SoundFile> {
    let file = |name: &str, Loop(clip), loop_mode| SoundFile { name: name.to_owned(), clip, loop_mode };
    let mut files = vec![
        file("rain", beds::rain(), LOOPS),
        file("machinery", beds::machinery(), LOOPS),
        file("stove", beds::stove(), LOOPS),
        file("river", beds::river(), LOOPS),
        file("dehumidifier", props::dehumidifier(), LOOPS),
        file("radio", props::radio(), LOOPS),
        file("drone", props::drone(), LOOPS),
        file("can", props::can(), PLAYS_ONCE),
        file("clap", props::clap(), PLAYS_ONCE),
        file("shot", props::shot(), PLAYS_ONCE),
        file("pick", props::pick(), PLAYS_ONCE),
        file("hammer", props::hammer(), PLAYS_ONCE),
    ];
    files.extend((1..=3).map(|number| file(&format!("step_{number}"), props::step(number), PLAYS_ONCE)));
    files
}

pub fn write_all(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    for SoundFile { name, clip, loop_mode } in all() {
        clip.save(&folder.join(format!("{name}.wav")))?;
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
        for SoundFile { name, clip, loop_mode } in all() {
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
