use crate::case::{record, under_each_physics_engine};
use crate::measure::*;

#[test]
fn what_the_listener_carries_is_in_the_listener_s_room_though_it_pokes_through_a_wall() {
    let take = record("surfaces.gun");
    let level = |label: &str| take.span(label).db_or_silence();
    for zones in ["no zones", "zones"] {
        let [middle, tail] = ["", " tail"].map(|part| take.span(&format!("{zones}, middle, level{part}")).db());
        for holder in ["camera", "character"] {
            let label = format!("{zones}, wall, {holder}");
            near(&label, level(&label), middle, 1.0);
            near(&format!("{label}, tail"), level(&format!("{label} tail")), tail, 3.0);
        }
        within(&format!("{zones}, not carried"), level(&format!("{zones}, wall, level")) - middle, ..-10.0);
    }
    near("held by the tracker's character", level("tracker"), take.span("zones, middle, level").db(), 1.0);
    silent("out of reach", &take.span("out of reach"));
}

#[test]
fn a_sound_just_inside_any_kind_of_surface_is_on_it() {
    for take in under_each_physics_engine("surfaces.embedded") {
        for zoned in [false, true] {
            let [on, inside] = ["0", "0.14"].map(|depth| take.span(&format!("{zoned} {depth}")).db());
            near(&format!("0.14 m deep, zoned {zoned}"), inside - on, -0.4, 0.3);
        }
    }
}

#[test]
fn a_shut_door_s_own_sound_is_as_loud_on_both_sides() {
    let take = record("surfaces.rattle");
    for level in ["no zones", "zones", "sealed"] {
        for place in ["middle", "hinge", "foot"] {
            let [near_side, far_side] = [1, -1].map(|side| format!("{level}, {place}, {side}"));
            near(&format!("{level}, {place}"), take.span(&far_side).db() - take.span(&near_side).db(), 0.0, 3.0);
            for label in [near_side, far_side] {
                within(&format!("{label}, query"), take.number(&label), -12.0..-8.0);
            }
        }
    }
    within("0.4 m behind it", take.span("behind the door").db() - take.span("zones, middle, 1").db(), ..-20.0);
}

#[test]
fn a_wall_of_one_quad_fully_occludes_from_either_side() {
    for take in under_each_physics_engine("surfaces.quad") {
        for side in [-1, 1] {
            let [open, walled] = [0, 1].map(|layer| take.span(&format!("{side} {layer}")).bands_db(&[200.0, 260.0])[0]);
            near(&format!("from side {side}"), walled - open, -20.0, 0.5);
        }
    }
}

#[test]
fn a_world_boundary_is_where_the_physics_engine_has_it() {
    for take in under_each_physics_engine("surfaces.boundary") {
        near("decay, over that on a box", take.number("decay_time") / take.number("on_a_box"), 1.0, 0.05);
    }
}
