use assert_no_alloc::assert_no_alloc;
use glam::Vec3;
use propagation_render::{BLOCK, Capture, HighShelf, VoiceHandle, VoiceSettings};

use crate::rig::{RATE, Rig, heard_from, near, sine};

/// Writes a constant to the capture before or after the mix, and returns the last sample of each ear.
fn block(rig: &mut Rig, capture: &Capture, value: f32, writes_first: bool) -> [f32; 2] {
    let (input, mut output) = ([[value; 2]; BLOCK], [[0.0; 2]; BLOCK]);
    rig.control.finish_tick(BLOCK as f32 / RATE);
    assert_no_alloc(|| {
        writes_first.then(|| capture.write(&input, 1));
        rig.renderer.read(0, 0, 1, &mut output);
        (!writes_first).then(|| capture.write(&input, 1));
        rig.renderer.end_block();
    });
    output[BLOCK - 1]
}

/// Starts a voice that is heard in one ear only, at the level that was written.
fn listen(rig: &mut Rig, capture: &std::sync::Arc<Capture>, side: Vec3) -> VoiceHandle {
    let (handle, mut settings) =
        (rig.control.start_capture(capture.clone(), Default::default(), false), heard_from(side));
    settings.mix.arrivals[0].iter_mut().for_each(|it| (it.gain, it.placement.strength) = (0.5f32.sqrt(), 2.0));
    rig.control.set(&handle, settings);
    handle
}

#[test]
fn a_voice_hears_each_block_once_whatever_the_order_and_none_of_the_next_voice_s() {
    let mut rig = Rig::new(RATE);
    let capture = rig.control.new_capture();
    block(&mut rig, &capture, 0.9, true);
    let _left = listen(&mut rig, &capture, Vec3::NEG_X);
    let mut heard: Vec<_> = (1..=4).map(|step| block(&mut rig, &capture, 0.1 * step as f32, step % 2 == 0)).collect();
    let _right = listen(&mut rig, &capture, Vec3::X);
    heard.extend((5..=7).map(|step| block(&mut rig, &capture, 0.1 * step as f32, false)));
    let expected = [[0.0, 0.0], [0.1, 0.0], [0.2, 0.0], [0.3, 0.0], [0.4, 0.0], [0.0, 0.5], [0.0, 0.6]];
    heard
        .as_flattened()
        .iter()
        .zip(expected.as_flattened())
        .for_each(|(&it, &wanted)| near("sample", it, wanted, 0.001));
}

#[test]
fn the_shelf_has_its_gain_at_the_cutoff_and_the_square_far_above() {
    for (hertz, expected) in [(50.0, 0.0), (1000.0, -20.0), (16_000.0, -40.0)] {
        let [plain, shelved] = [None, Some(HighShelf { cutoff: 1000.0, gain: 0.1 })].map(|shelf| {
            let (mut rig, mut settings): (_, VoiceSettings) = (Rig::new(RATE), heard_from(Vec3::NEG_Z));
            settings.mix.shelf = shelf;
            let _voice = rig.start(&sine(hertz, 0.5), 0.0, settings);
            rig.record(0.4).between(0.1, 0.3).db()
        });
        near(&format!("{hertz} Hz"), shelved - plain, expected, 0.3);
    }
}
