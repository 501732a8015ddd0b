use glam::{Vec3, vec3};
use propagation_harness::audio::Clip;

use crate::case::record;
use crate::measure::*;

const PACES: [u32; 9] = [1, 2, 4, 8, 14, 20, 26, 32, 38];

/// The time and the size of the largest sample.
fn peak(clip: &Clip) -> (f32, f32) {
    clip.assert_sounds();
    let sizes = clip.frames.iter().map(|frame| frame[0].hypot(frame[1])).enumerate();
    sizes.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(index, size)| (index as f32 / clip.rate, size)).unwrap()
}

/// A clip from the peak of its click.
fn from_click(clip: Clip) -> Clip {
    clip.between(peak(&clip).0, clip.seconds())
}

#[test]
fn level_falls_along_a_corridor_and_the_tail_comes_from_the_source_s_end() {
    let take = record("room_shapes.corridor");
    for label in PACES.map(|meters| format!("physical {meters}")) {
        let heard = take.span(&label).db() - take.span("reference").db();
        near(
            &format!("{label} m, against a query of {:.1}", take.number(&label)),
            heard - take.number(&label),
            0.0,
            2.0,
        );
    }
    let levels = PACES.map(|meters| take.span(&format!("default {meters}")).db());
    println!("{levels:.1?}");
    within("the fall with every default", levels[0] - levels[8], 9.0..);
    within("the largest rise", levels.windows(2).map(|pair| pair[1] - pair[0]).fold(f32::MIN, f32::max), ..0.5);
    within("the tail, left over right", -take.span("tail").between(0.2, 0.5).balance_db(), 1.5..);
}

#[test]
fn a_cliff_echoes_at_its_image_source_s_time_level_and_side() {
    let take = record("room_shapes.cliff");
    silent("open ground", &from_click(take.span("open ground")).between(0.005, 0.6));
    let (image, bass_db) = (vec3(100.0, 0.0, -2.0).length(), |clip: &Clip| clip.band([200.0, 1000.0]).db());
    for (label, side, trim) in
        [("cliff", 1.0, 0.0), ("headphones", 1.0, 0.0), ("turning", -1.0, 0.0), ("turned down", -1.0, -10.0)]
    {
        let heard = take.span(label);
        let (dry, echo) = (peak(&heard).0, 0.1 + peak(&heard.between(0.1, 0.7)).0);
        let [dry_part, echo_part] = [dry, echo].map(|at| heard.between(at - 0.005, at + 0.005));
        near(&format!("{label}, ms late"), 1000.0 * (echo - dry - (image - 2.0) / 343.0), 0.0, 5.0);
        within(&format!("{label}, towards the cliff"), side * echo_part.balance_db(), 3.0..);
        let expected = 20.0 * (2.0 / image).log10() + trim;
        near(
            &format!("{label}, against the image source"),
            bass_db(&echo_part) - bass_db(&dry_part) - expected,
            0.0,
            4.0,
        );
    }
}

#[test]
fn a_hall_has_six_first_reflections_which_leave_its_level_as_it_was() {
    let take = record("room_shapes.hall");
    let (size, source, listener) = (vec3(30.0, 10.0, 20.0), vec3(0.0, -1.5, 1.0), vec3(3.0, -1.0, 2.5));
    for label in ["zone", "colliders"] {
        let heard = from_click(take.span(label));
        for side in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let image = source + side * (side.abs().dot(size) - 2.0 * side.dot(source));
            let due = (image.distance(listener) - source.distance(listener)) / 343.0;
            let at = peak(&heard.between(due - 0.002, due + 0.002)).0;
            near(&format!("{label}, {side}, ms late"), 1000.0 * (at - 0.002), 0.0, 0.2);
        }
    }
    for x in [0, -3] {
        let [with, without] = [8, 0].map(|count| take.span(&format!("{count} voices at {x}")).db());
        near("with reflections against without", with - without, 0.0, 1.0);
    }
}

#[test]
fn a_tone_does_not_click_while_its_reflections_come_and_go() {
    let take = record("room_shapes.walking");
    for label in ["walk", "run"] {
        within(&format!("click ratio, {label}"), click_ratio(&take.span(label), 200.0), ..2.0);
    }
}

#[test]
fn a_party_next_door_booms() {
    let heard = record("room_shapes.party").span("next door");
    let tail = heard.between(0.1, 2.0);
    near("decay, where the party's room has 1.95 s", tail.band([125.0, 500.0]).decay_seconds(), 1.95, 0.4);
    let bands = tail.bands_db(&[125.0, 250.0, 4000.0, 8000.0]);
    within("bass over treble", bands[0] - bands[2], 15.0..);
    within("towards the wall", tail.balance_db(), 1.0..);
}

#[test]
fn a_dry_room_beside_a_live_one_dies_quickly_and_then_rings_on() {
    let take = record("room_shapes.coupled");
    let decay = |label: &str, from: f32, to: f32| {
        let heard = from_click(take.span(label)).band([250.0, 1000.0]);
        60.0 * (to - from) / (heard.between(from, from + 0.15).db() - heard.between(to, to + 0.15).db())
    };
    for (from, to) in [(0.03, 0.15), (0.4, 0.8)] {
        near("with the door shut", decay("shut", from, to), 0.75, 0.2);
    }
    near("at first, with the door open", decay("open", 0.03, 0.15), 0.8, 0.25);
    within("later", decay("open", 0.7, 1.6), 2.5..);
}
