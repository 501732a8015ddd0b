//! The reference figures are measured from "HRTF Measurements of a KEMAR Dummy-Head Microphone", by Bill Gardner and
//! Keith Martin, MIT Media Laboratory, 1994.

use propagation_harness::audio::Clip;

use crate::case::record;
use crate::measure::*;

/// The edges of the octaves from 250 Hz to 8 kHz.
const OCTAVES: [f32; 7] = [177.0, 354.0, 707.0, 1414.0, 2828.0, 5657.0, 11_314.0];

/// For a sound this many degrees to the left: the time difference in microseconds, and the level difference by octave.
const SIDES: [(u32, f32, [f32; 6]); 3] = [
    (30, 275.0, [2.0, 3.8, 6.5, 7.4, 9.2, 13.1]),
    (60, 605.0, [3.2, 5.3, 7.9, 13.8, 11.6, 22.0]),
    (90, 699.0, [3.5, 5.5, 5.9, 8.0, 9.2, 19.1]),
];
const FRONT_OVER_BACK: [f32; 6] = [0.9, 0.9, -1.7, 2.2, 2.7, 0.5];
const FRONT_OVER_OVERHEAD: [f32; 6] = [-0.5, 2.4, -0.2, 3.5, 3.1, -4.4];

/// The microseconds by which the right ear's 200 to 1500 Hz are later than the left's, to the nearest frame.
fn time_difference(clip: &Clip) -> f32 {
    let frames = clip.band([200.0, 1500.0]).frames;
    let likeness = |lag: &isize| -> f32 {
        (100..frames.len() - 100).map(|at| frames[at][0] * frames[at.wrapping_add_signed(*lag)][1]).sum()
    };
    let best = (-60..=60).map(|lag| (lag, likeness(&lag))).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    1e6 * best.0 as f32 / clip.rate
}

fn octaves_over(a: &Clip, b: &Clip) -> Vec<f32> {
    a.bands_db(&OCTAVES).iter().zip(b.bands_db(&OCTAVES)).map(|(a, b)| a - b).collect()
}

fn mean_error(measured: &[f32], expected: &[f32]) -> f32 {
    measured.iter().zip(expected).map(|(measured, expected)| (measured - expected).abs()).sum::<f32>() / 6.0
}

#[test]
fn the_ears_hear_what_those_of_the_measured_head_did() {
    let take = record("headphones.directions");
    for (degrees, microseconds, levels) in SIDES {
        let heard = take.span(&degrees.to_string());
        near(&format!("{degrees} degrees, time difference"), time_difference(&heard), microseconds, 80.0);
        let error = mean_error(&octaves_over(&heard.ear(0), &heard.ear(1)), &levels);
        within(&format!("{degrees} degrees, error in level difference"), error, ..1.0);
    }
    let front_over = |label: &str| octaves_over(&take.span("0"), &take.span(label));
    within("error in front over back", mean_error(&front_over("180"), &FRONT_OVER_BACK), ..1.0);
    within("error in front over overhead", mean_error(&front_over("overhead"), &FRONT_OVER_OVERHEAD), ..1.5);
    let seconds: Vec<_> =
        take.span("sphere").windows(1.0, 0.5).map(|it| octaves_over(&it, &take.span("speakers"))).collect();
    for octave in 0..6 {
        let power = seconds.iter().map(|levels| 10f32.powf(levels[octave] / 10.0)).sum::<f32>() / seconds.len() as f32;
        near(&format!("octave {octave} from all round, over speakers"), 10.0 * power.log10(), 0.0, 1.5);
    }
}

#[test]
fn a_tone_that_circles_the_head_stays_pure() {
    let heard = record("headphones.circling").span("circling");
    // The motion itself swings the tone by a few hertz.
    let [below, tone, above] = heard.bands_db(&[20.0, 175.0, 225.0, 24_000.0])[..] else { unreachable!() };
    within("everything more than 25 Hz from the tone", below.max(above) + 3.0 - tone, ..-50.0);
    within("how far it swings", heard.windows(0.05, 0.05).map(|it| it.balance_db()).fold(0.0, f32::max), 2.0..);
}

#[test]
fn sounds_beds_and_tails_switch_to_headphones_without_a_click() {
    let take = record("headphones.switching");
    for kind in ["sound", "bed", "tail"] {
        let tone = take.span(&format!("{kind} tone"));
        let treble = tone.windows(0.02, 0.01).map(|window| window.bands_db(&[2000.0, 20_000.0])[0]);
        within(&format!("{kind}, clicks"), treble.fold(f32::MIN, f32::max) - tone.db(), ..-55.0);
        let [speakers, headphones] = [false, true].map(|is_worn| take.span(&format!("{kind} noise {is_worn}")));
        near(&format!("{kind}, level"), headphones.db(), speakers.db(), 3.0);
        near(&format!("{kind}, time difference on speakers"), time_difference(&speakers), 0.0, 30.0);
        within(&format!("{kind}, time difference on headphones"), time_difference(&headphones), 300.0..800.0);
    }
}

/// This runs only on Linux, where the measurements can be fetched.
#[cfg(target_os = "linux")]
#[test]
fn a_sofa_file_replaces_the_head_and_a_bad_one_is_reported_once() {
    let project = crate::case::Project::new();
    project.write("head.sofa", std::fs::read(propagation_harness::kemar_sofa().unwrap()).unwrap());
    let (take, finished) = project.record_with_log("headphones.sofa_files");
    assert_warns_once_each(
        &finished,
        &["missing.sofa\" is not used, since there is no such", "pink.wav\" is not used"],
    );
    // The file is of the same head, so it differs only by the rounding of the built-in table.
    let error = |file: &str| {
        let edges: Vec<_> = (1..=30).map(|band| 500.0 * band as f32).collect();
        let [heard, built_in] = [file, ""].map(|file| take.span(&format!("file {file}")));
        let by_ear = |clip: &Clip| -> Vec<f32> {
            clip.ear(0).bands_db(&edges).iter().zip(clip.ear(1).bands_db(&edges)).map(|(a, b)| a - b).collect()
        };
        by_ear(&heard).iter().zip(by_ear(&built_in)).map(|(a, b)| (a - b).abs()).sum::<f32>() / 29.0
    };
    within("the file", error("head.sofa"), 0.05..0.5);
    ["missing.sofa", "pink.wav"].into_iter().for_each(|file| within(file, error(file), ..0.02));
}
