use crate::case::{record, under_each_physics_engine};
use crate::measure::*;

#[test]
fn passengers_are_as_loud_under_way_as_parked() {
    for take in under_each_physics_engine("vehicles.rides") {
        let parked = |label: &str| take.span(&format!("{label}, parked")).db();
        let compare = |label: &str| near(label, take.span(&format!("{label}, moving")).db() - parked(label), 0.0, 1.0);
        for body in
            ["StaticBody3D", "AnimatableBody3D", "AnimatableBody3D unsynced", "RigidBody3D", "RigidBody3D frozen"]
        {
            for ride in ["boxes, train", "boxes, lift", "mesh, train", "mesh, lift", "outside"] {
                compare(&format!("{body}, {ride}"));
            }
            let wall = parked(&format!("{body}, outside")) - parked(&format!("{body}, boxes, train"));
            within(&format!("{body}, through its wall"), wall, ..-15.0);
        }
        compare("with a zone");
    }
}

#[test]
fn a_sound_that_flies_with_the_listener_keeps_its_pitch_from_its_start() {
    let take = record("vehicles.supersonic");
    for label in
        ["behind", "ahead", "next door"].map(|place| [35, 360].map(|speed| format!("{place} {speed}"))).concat()
    {
        near(&label, pitch(&take.span(&label)), 1000.0, 1.0);
        near(&format!("{label}, start"), pitch(&take.span(&format!("{label} start"))), 1000.0, 3.0);
    }
}
