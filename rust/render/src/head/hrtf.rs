//! A head-related transfer function, and the table that the built-in one is kept in.

use std::fmt::Write;

use super::grid::{BANDS, POINTS, degrees_of, mirrored};

/// `cargo xtask head` writes this.
const BUILT_IN: &str = include_str!("kemar.csv");
/// The table's levels are whole numbers of this many decibels.
const TABLE_STEP_DB: f32 = 0.5;

/// How the sound from one direction reaches the ears.
#[derive(Clone)]
pub(super) struct Response {
    /// The left and the right ear's level in each band, in decibels from its mean over all directions.
    pub levels: [[f32; BANDS]; 2],
    /// The interaural time difference: how many seconds later the bass reaches the right ear than the left.
    pub itd: f32,
}

/// A head's response from every direction, equalised so that sound from all round is not coloured.
#[derive(Clone)]
pub struct Hrtf {
    /// One for each point of the grid.
    pub(super) responses: Vec<Response>,
}

impl Hrtf {
    /// The KEMAR dummy head, as measured by Bill Gardner and Keith Martin at the MIT Media Laboratory in 1994.
    pub fn built_in() -> Self {
        let number = |text: &str| text.parse::<f32>().expect("the built-in table holds only numbers");
        let lines = BUILT_IN.lines().filter(|line| !line.starts_with('#'));
        let rows: Vec<Vec<f32>> = lines.map(|line| line.split(',').skip(2).map(number).collect()).collect();
        let levels = |point: usize| std::array::from_fn(|band| rows[point][1 + band] * TABLE_STEP_DB);
        let response = |point| Response { levels: [point, mirrored(point)].map(levels), itd: rows[point][0] * 1e-6 };
        Self { responses: (0..POINTS).map(response).collect() }
    }

    /// The rows of a table like the built-in one. It holds only the left ear, so the head is taken to be symmetric.
    pub fn to_table(&self) -> String {
        let mut table = format!(
            "# Each row: degrees to the left, degrees up, the microseconds by which the right ear is later, and the\n\
             # left ear's level in {BANDS} bands, in steps of {TABLE_STEP_DB} dB. grid.rs has the bands.\n"
        );
        for (point, Response { levels: [left, _], itd }) in self.responses.iter().enumerate() {
            let measured = std::iter::once(itd * 1e6).chain(left.map(|level| level / TABLE_STEP_DB));
            let numbers = degrees_of(point).into_iter().chain(measured.map(|number| number.round() as i32));
            let row: Vec<_> = numbers.map(|number| number.to_string()).collect();
            writeln!(table, "{}", row.join(",")).expect("writing to a string cannot fail");
        }
        table
    }
}
