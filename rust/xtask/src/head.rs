//! Makes the built-in head's table.

use std::fs;

use anyhow::Result;
use propagation_harness::{kemar_sofa, repository};
use propagation_render::Hrtf;

const TABLE: &str = "rust/render/src/head/kemar.csv";
const CREDIT: &str = "# Written by `cargo xtask head`. Derived from \"HRTF Measurements of a KEMAR Dummy-Head Microphone\" by\n\
    # Bill Gardner and Keith Martin, copyright 1994 by the MIT Media Laboratory, which is free to use with that citation.\n";

pub fn write_table() -> Result<()> {
    let head = Hrtf::from_sofa(&fs::read(kemar_sofa()?)?)?;
    fs::write(repository().join(TABLE), CREDIT.to_owned() + &head.to_table())?;
    println!("Wrote {TABLE}");
    Ok(())
}
