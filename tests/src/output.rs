use crate::case::{Project, record};
use crate::measure::*;

#[test]
fn no_angle_puts_a_sample_that_is_not_finite_on_any_speaker() {
    for mode in 0..=3 {
        let take = Project::new().with(&format!("editor/movie_writer/speaker_mode={mode}")).record("output.turning");
        within(&format!("mode {mode}, the last peak"), take.number("peak_db"), -40.0..0.0);
    }
}

#[test]
fn a_mirrored_camera_hears_the_side_that_godot_s_player_gives() {
    let take = record("output.mirrored");
    for scale in 0..4 {
        let [plain, ours] =
            ["AudioStreamPlayer3D", "PropagatedSound3D"].map(|class| take.span(&format!("{class} {scale}")));
        within(&format!("scale {scale}, Godot's side"), plain.balance_db().abs(), 1.0..);
        near(&format!("scale {scale}"), ours.balance_db(), plain.balance_db(), 1.0);
    }
}

/// This runs only on Linux, because ALSA is the only Godot driver that can change its mix rate with no sound card.
#[cfg(target_os = "linux")]
#[test]
fn levels_and_decay_survive_a_change_of_mix_rate() {
    use propagation_harness::audio::Clip;

    let project = Project::new();
    // The null device takes audio as fast as it comes. A slow reader on a pipe limits that to about 20,000
    // frames a second.
    let reader = "while head -c 8192 | wc -c | grep -qv ^0; do sleep 0.1; done";
    project.write("alsa.conf", format!(r#"pcm.!default {{ type file slave.pcm {{ type null }} file "|{reader}" }}"#));
    let mut command = crate::case::GODOT.open(&project.root);
    command.env("ALSA_CONFIG_PATH", project.root.join("alsa.conf"));
    command.args(["--display-driver", "headless", "--audio-driver", "ALSA", "--", "output", "changing_rate"]);
    project.run(&mut command).ensure_clean().unwrap();
    for rate in [16_000.0, 64_000.0] {
        let [change, tail] = ["change", "tail"].map(|label| {
            let bytes = std::fs::read(project.root.join(format!("out/{label} {rate}.f32"))).unwrap();
            let samples: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            Clip { frames: samples.as_chunks().0.to_vec(), rate }
        });
        within(&format!("{rate} Hz, loudest moment"), loudest_db(&change), ..-15.0);
        near(&format!("{rate} Hz, the bed"), tone_db(&tail.between(0.7, 1.2), 3000.0), TONE_DB, 0.3);
        near(&format!("{rate} Hz, the sound"), tone_db(&tail.between(0.7, 1.2), 2000.0), POINT_TONE_DB, 0.3);
        let bass = |from: f32| tail.between(from, from + 0.2).bands_db(&[250.0, 500.0])[0];
        near(&format!("{rate} Hz, decay"), 60.0 * 0.5 / (bass(0.25) - bass(0.75)), 0.8, 0.2);
    }
}
