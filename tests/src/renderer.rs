use propagation_harness::audio::Clip;

use crate::case::{Project, Recording, record};
use crate::measure::*;

/// The seconds at which each click begins.
fn click_times(clip: &Clip) -> Vec<f32> {
    let level = |frame: &[f32; 2]| frame[0].abs().max(frame[1].abs());
    let peak = clip.frames.iter().map(level).fold(0.0, f32::max);
    let loud = clip.frames.iter().enumerate().filter(|(_, frame)| level(frame) > 0.3 * peak);
    let mut times: Vec<_> = loud.map(|(index, _)| index as f32 / clip.rate).collect();
    times.dedup_by(|later, first| *later - *first < 0.005);
    times
}

#[test]
fn many_sounds_add_a_clock_and_one_bus_for_each_that_they_use_and_the_game_s_keep_their_places() {
    let take = record("renderer.few_buses");
    take.span("playing").assert_sounds();
    assert_eq!(take.number("added"), 3.0);
    take.span("moved").assert_sounds();
    silent("their new bus muted", &take.span("muted"));
    within("buses added in all", take.number("added_in_all"), ..=7.0);
}

#[test]
fn each_ear_is_as_loud_as_with_godot_s_player_all_round() {
    let take = record("renderer.all_round");
    for (degrees, ear) in (0..360).step_by(15).flat_map(|degrees| [(degrees, 0), (degrees, 1)]) {
        let [plain, ours] = ["AudioStreamPlayer3D", "PropagatedSound3D"]
            .map(|class| take.span(&format!("{class} {degrees}")).ear(ear).db());
        near(&format!("{degrees} degrees, ear {ear}"), ours - plain, 0.0, 0.1);
    }
}

#[test]
fn a_tail_passes_through_its_own_bus_s_effects_and_follows_the_reverb_volume() {
    let take = record("renderer.filtered_tail");
    let treble = |label: &str| take.span(label).bands_db(&[3000.0, 12_000.0])[0];
    within("treble through the low-pass", treble("filtered") - treble("plain"), ..-30.0);
    within("the sound on Master", tone_db(&take.span("filtered"), 100.0), -45.0..);
    near("at a reverb volume of -10 dB", treble("quieter") - treble("plain"), -10.0, 0.7);
}

#[test]
fn clicks_fired_every_six_ticks_come_out_evenly_even_when_they_steal_voices() {
    let take = record("renderer.even_clicks");
    let [free, full] = ["free", "full"].map(|label| click_times(&take.span(label)));
    for times in [&free, &full] {
        assert_eq!(times.len(), 20);
        times.windows(2).for_each(|pair| near("milliseconds apart", 1000.0 * (pair[1] - pair[0]), 100.0, 0.1));
    }
    near("milliseconds later with the pool full", 1000.0 * (full[0] - free[0]), 0.0, 1.0);
}

#[test]
fn every_kind_of_stream_is_delayed_by_its_distance() {
    let take = record("renderer.delayed_streams");
    for kind in ["file", "generator", "polyphonic", "synchronized"] {
        let [close, far] = ["near", "far"].map(|place| take.span(&format!("{kind} {place}")));
        // The latency of the mixer itself may shrink by some milliseconds between two starts.
        near(&format!("{kind}, seconds later"), click_times(&far)[0] - click_times(&close)[0], 0.5, 0.012);
        let bass = |clip: &Clip| clip.band([100.0, 1000.0]).db();
        near(&format!("{kind}, level"), bass(&far), bass(&close), 1.0);
    }
}

#[test]
fn a_sound_is_heard_from_each_of_two_doors() {
    let heard = record("renderer.two_doors").span("click");
    let times = click_times(&heard);
    assert_eq!(times.len(), 2, "{times:?}");
    let [first, second] = [0, 1].map(|index| heard.between(times[index] - 0.002, times[index] + 0.01));
    within("the first door's side", first.balance_db().abs(), 3.5..);
    near("the second door's side", second.balance_db(), -first.balance_db(), 0.5);
    near("their levels", second.db(), first.db(), 0.5);
}

#[test]
fn a_stream_that_is_not_finite_silences_only_itself_and_only_meanwhile() {
    let (take, finished) = Project::new().record_with_log("renderer.not_finite");
    assert_warns_once_each(&finished, &["Broken"]);
    near("the other sound", take.span("during").db(), take.span("before").db(), 0.3);
    within("once it is mended", tone_db(&take.span("mended"), 900.0), -35.0..);
}

#[test]
fn surround_puts_a_sound_on_its_speaker_and_a_tail_on_them_all() {
    let meters = |take: &Recording, label: &str| -> Vec<f32> {
        take.note(label).as_array().unwrap().iter().map(|level| level.as_f64().unwrap() as f32).collect()
    };
    let speakers = [(0, -45), (1, 45), (2, 0), (4, -135), (5, 135), (6, -90), (7, 90)];
    for mode in 1..=3 {
        let take = Project::new().with(&format!("editor/movie_writer/speaker_mode={mode}")).record("renderer.surround");
        let (speakers, tail) = (&speakers[..2 * mode + 1], meters(&take, "tail"));
        for &(channel, degrees) in speakers {
            let levels = meters(&take, &degrees.to_string());
            let others = speakers.iter().filter(|other| other.0 != channel).map(|other| levels[other.0]);
            within(&format!("mode {mode}, {degrees} degrees"), levels[channel], -40.0..0.0);
            within("over the others", levels[channel] - others.fold(f32::MIN, f32::max), 30.0..);
            within("the tail there", tail[channel], -60.0..0.0);
            near("the tail, beside the first speaker's", tail[channel], tail[0], 7.0);
        }
        let bed = meters(&take, "bed on headphones");
        bed[..2].iter().for_each(|&peak| near("a bed on headphones", peak, TONE_DB + 3.01, 0.2));
        bed[2..].iter().for_each(|&peak| within("its other channels", peak, ..-100.0));
    }
}
