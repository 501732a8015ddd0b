use propagation_harness::audio::Clip;

use crate::case::{Clock, Project, Recording, record};
use crate::measure::*;

const LOW: [f32; 2] = [250.0, 500.0];

fn decay(tail: &Clip) -> f32 {
    tail.band(LOW).decay_seconds()
}

fn eyring([x, y, z]: [f32; 3], absorption: f32) -> f32 {
    0.161 * x * y * z / (-2.0 * (x * y + y * z + x * z) * (1.0 - absorption).ln())
}

/// The level from 200 Hz to 1 kHz, which is the band that `total_db` describes.
fn low_db(clip: &Clip) -> f32 {
    clip.band([200.0, 1000.0]).db()
}

#[test]
fn a_booth_and_a_hall_ring_for_eyring_s_time_by_their_shape_or_by_rays() {
    let take = record("reverb.eyring");
    for (room, size) in [("booth", [4.0, 2.5, 3.0]), ("hall", [20.0, 8.0, 12.5])] {
        let from_shape = decay(&take.span(room));
        near(&format!("{room}, over Eyring's {:.2} s", eyring(size, 0.15)), from_shape / eyring(size, 0.15), 1.0, 0.2);
        for label in ["measured", "with no zone"].map(|mode| format!("{room} {mode}")) {
            near(&format!("{label}, over that"), decay(&take.span(&label)) / from_shape, 1.0, 0.2);
        }
        within(&format!("{room}, strongest line"), take.span(room).between(0.0, 0.6 * from_shape).ringing_db(), ..7.0);
    }
}

#[test]
fn the_recorded_level_is_the_query_s_total() {
    let take = record("reverb.levels");
    for label in ["at 2", "at 3", "at 6", "at 12", "at -6"] {
        let (heard, reference) = (take.span(label), take.span("reference"));
        near(
            &format!("{label}, {:.1} dB", take.number(label)),
            low_db(&heard) - low_db(&reference) - take.number(label),
            0.0,
            1.0,
        );
        near(&format!("{label}, all bands"), heard.db() - reference.db() - take.number(label), 0.0, 2.0);
    }
}

#[test]
fn from_a_dead_room_the_hall_s_tail_comes_from_the_door_and_falls_when_it_shuts() {
    let take = record("reverb.next_door");
    near("decay over the hall's", decay(&take.span("open")) / eyring([20.0, 8.0, 12.5], 0.1), 1.0, 0.2);
    within("right over left", take.span("open").between(0.2, 2.0).balance_db(), 3.0..);
    within("turned round", take.span("turned").between(0.2, 2.0).balance_db(), ..-3.0);
    let [open, shut] = ["open", "shut"].map(|label| take.span(label));
    near("before it shuts", shut.between(0.0, 0.2).db() - open.between(0.0, 0.2).db(), 0.0, 1.5);
    near(
        "bass after",
        shut.between(1.0, 2.0).band([100.0, 300.0]).db() - open.between(1.0, 2.0).band([100.0, 300.0]).db(),
        -20.0,
        3.0,
    );
}

#[test]
fn a_sound_from_a_dead_room_fills_a_live_one() {
    let tail = record("reverb.fill").span("live room");
    within("seconds", decay(&tail), 2.0..);
    near("balance of the late tail", tail.between(0.5, 3.0).balance_db(), 0.0, 1.0);
}

#[test]
fn a_shot_outdoors_keeps_its_tail_when_heard_from_inside() {
    let take = record("reverb.shot_outdoors");
    near("outside", decay(&take.span("outside").between(0.1, 2.5)), 1.6, 0.3);
    let late = take.span("inside").between(0.6, 2.5);
    near("inside, once the room has died away", decay(&late), 1.6, 0.3);
    within("from the window", late.balance_db(), ..-2.0);
}

#[test]
fn two_reverbs_are_as_loud_as_six_and_neither_clicks() {
    let take = record("reverb_pool.six_rooms_noise");
    assert_eq!([2, 6].map(|count| take.number(&format!("reverbs {count}"))), [2.0, 6.0]);
    let [two, six] = ["2", "6"].map(|label| take.span(label));
    let differences =
        two.windows(0.25, 0.25).zip(six.windows(0.25, 0.25)).map(|(two, six)| (two.db() - six.db()).abs());
    within("largest difference", differences.fold(0.0, f32::max), ..2.0);
    within("largest step", two.largest_step_db().max(six.largest_step_db()), ..3.0);
    let take = record("reverb_pool.six_rooms_tone");
    for label in ["2", "6"] {
        within(&format!("click ratio with {label}"), click_ratio(&take.span(label), 200.0), ..2.0);
    }
}

#[test]
fn a_sound_s_reverb_follows_its_bus() {
    let take = record("reverb.buses");
    let level =
        |label: &str| take.span(label).band([400.0, 8000.0]).db() - take.span("usual").band([400.0, 8000.0]).db();
    silent("muted", &take.span("muted"));
    for label in ["lowered", "joined", "shared", "new layout"] {
        near(label, level(label), -12.0, 1.0);
    }
    within(
        "loudest moment as another bus joins",
        loudest_db(&take.span("joined")) - loudest_db(&take.span("lowered")),
        ..2.0,
    );
    within("another bus soloed", level("other soloed"), ..-50.0);
    within("its own muted, and another not", level("one muted"), ..-50.0);
    within("with no send", level("dry"), -32.0..-24.0);
}

#[test]
fn a_tail_is_not_disturbed_by_sounds_on_other_buses() {
    let take = Project::new().with("physics/common/physics_ticks_per_second=240").record("reverb_pool.moving_return");
    let treble = |label: &str| take.span(label).band([2000.0, 8000.0]);
    for volume in [-40, 12] {
        let [alone, joined] = ["alone", "joined"].map(|label| loudest_db(&treble(&format!("{label} {volume}"))));
        near(&format!("loudest moment at {volume} dB"), joined - alone, 0.0, 2.0);
    }
    near("after another bus has come and gone", treble("filtered again").db() - treble("filtered").db(), 0.0, 1.0);
    within("muted while another bus rings", treble("muted").db_or_silence(), ..-100.0);
}

#[test]
fn a_muffled_sound_does_not_burst_when_its_room_gains_a_reverb() {
    let take = record("reverb_pool.gaining_a_reverb");
    within("loudest moment", loudest_db(&take.span("gaining")) - loudest_db(&take.span("without")), ..6.0);
    within("click ratio", click_ratio(&take.span("gaining"), 200.0), ..2.0);
}

#[test]
fn a_hundred_sounds_use_no_more_reverbs_than_one() {
    record("reverb_pool.crowd");
}

#[test]
fn each_preset_rings_for_its_time_and_off_is_dry() {
    let take = record("reverb.presets");
    let presets = take.note("presets").as_object().unwrap();
    assert_eq!(presets.len(), 6);
    for (file, seconds) in presets {
        let (tail, seconds) = (take.span(file), seconds.as_f64().unwrap() as f32);
        near(file, decay(&tail) / seconds, 1.0, 0.2);
        // Godot stops mixing a bus that has been quiet for a while, so check that the late tail has not been cut off.
        let at = |share: f32| tail.band(LOW).between(share * seconds, (share + 0.1) * seconds).db();
        near(&format!("{file}, late over early"), at(0.65) - at(0.25), -24.0, 8.0);
    }
    silent("off", &take.span("off"));
}

#[test]
fn a_script_can_replace_the_formula_and_a_bad_one_gets_one_message() {
    let (take, finished) = Project::new().record_with_log("reverb.formulas");
    assert_warns_once_each(&finished, &["_get_profile", "reverb_mode", "decay_time", "level_db", "max_reverbs"]);
    near("doubled", decay(&take.span("doubled")) / eyring([6.0, 3.0, 6.0], 0.2), 2.0, 0.3);
    let ray = |key: &str| take.note("rays")[key].as_f64().unwrap() as f32;
    for (key, expected, tolerance) in [
        ("mean_path", 3.0, 0.2),
        ("path_deviation", 1.8, 0.3),
        ("returned", 1.0, 0.01),
        ("escaped", 0.0, 0.0),
        ("absorption_low", 0.2, 0.001),
        ("scattering", 0.3, 0.001),
    ] {
        near(key, ray(key), expected, tolerance);
    }
}

#[test]
fn the_reverb_is_the_same_at_any_mix_rate_and_on_any_speakers() {
    let (stereo, seconds) = (record("reverb.speakers"), eyring([20.0, 8.0, 12.5], 0.1));
    for rate in [22_080, 96_000] {
        let take = Project::new().with(&format!("editor/movie_writer/mix_rate={rate}")).record("reverb.speakers");
        near(&format!("{rate} Hz, decay"), decay(&take.span("door behind")) / seconds, 1.0, 0.2);
        near(
            &format!("{rate} Hz, level"),
            low_db(&take.span("in the hall")) - low_db(&stereo.span("in the hall")),
            0.0,
            1.0,
        );
    }
    // The fourth speaker is left out of the total, because it is the subwoofer and gets a copy of the dry sound.
    let meter = |take: &Recording, label: &str, speakers: &[usize]| {
        10.0 * speakers.iter().filter_map(|&speaker| take.note(label)[speaker].as_f64()).sum::<f64>().log10() as f32
    };
    let whole = |take: &Recording, label: &str| meter(take, label, &[0, 1, 2, 4, 5, 6, 7]);
    for mode in 1..=3 {
        let take = Project::new().with(&format!("editor/movie_writer/speaker_mode={mode}")).record("reverb.speakers");
        assert_eq!(take.note("early").as_array().unwrap().len(), 2 * mode + 2);
        for label in ["early", "a second later", "in the hall"] {
            near(&format!("mode {mode}, {label}"), whole(&take, label) - whole(&stereo, label), 0.0, 1.0);
        }
        if mode >= 2 {
            within(
                &format!("mode {mode}, rear over front"),
                meter(&take, "early", &[4, 5]) - meter(&take, "early", &[0, 1]),
                3.0..,
            );
        }
    }
}

#[test]
fn a_tail_rings_out_in_a_pause_and_ends_with_its_level() {
    let take = record("reverb.scene_changes");
    within("1.5 s into a pause", take.span("paused").db() - take.span("playing").db(), -20.0..-5.0);
    silent("unloaded", &take.span("unloaded"));
}

#[test]
fn it_rings_on_a_real_audio_thread_and_quits_cleanly() {
    let project = Project::new();
    project.run_headless("reverb.quit_while_ringing", Clock::RealTime).ensure_clean().unwrap();
    within("the return's peak", project.notes()["peak_db"].as_f64().unwrap() as f32, -40.0..0.0);
}
