//! Decodes IMA ADPCM as Godot stores it: the channels take turns with whole bytes, whose low four bits come first.

/// The step sizes of the Interactive Multimedia Association's standard, and how each code moves through them.
const STEPS: [i32; 89] = [
    7, 8, 9, 10, 11, 12, 13, 14, 16, 17, 19, 21, 23, 25, 28, 31, 34, 37, 41, 45, 50, 55, 60, 66, 73, 80, 88, 97, 107,
    118, 130, 143, 157, 173, 190, 209, 230, 253, 279, 307, 337, 371, 408, 449, 494, 544, 598, 658, 724, 796, 876, 963,
    1060, 1166, 1282, 1411, 1552, 1707, 1878, 2066, 2272, 2499, 2749, 3024, 3327, 3660, 4026, 4428, 4871, 5358, 5894,
    6484, 7132, 7845, 8630, 9493, 10442, 11487, 12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794,
    32767,
];
const MOVES: [isize; 8] = [-1, -1, -1, -1, 2, 4, 6, 8];

/// Returns the samples of the channels in turn.
pub(super) fn decode(bytes: &[u8], channels: usize) -> Vec<i16> {
    let (mut states, mut samples) = ([(0, 0); 2], Vec::with_capacity(2 * bytes.len()));
    for group in bytes.chunks_exact(channels) {
        for shift in [0, 4] {
            for (&byte, (sample, index)) in group.iter().zip(&mut states) {
                let (code, step) = (usize::from(byte >> shift), STEPS[*index]);
                let parts = (0..3).filter(|bit| code >> bit & 1 == 1).map(|bit| step >> (2 - bit));
                let change = (step >> 3) + parts.sum::<i32>();
                *sample =
                    (*sample + if code & 8 == 0 { change } else { -change }).clamp(i16::MIN.into(), i16::MAX.into());
                *index = usize::saturating_add_signed(*index, MOVES[code & 7]).min(STEPS.len() - 1);
                samples.push(*sample as i16);
            }
        }
    }
    samples
}
