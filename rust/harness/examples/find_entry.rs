//! Loads a library, and finds the addon's entry point in it. `cargo xtask test --platforms` runs this under Wine.

#![expect(unsafe_code, reason = "loading a library runs its code")]

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).context("name the library")?;
    // SAFETY: The library is the addon's, and the entry point is not called.
    unsafe { libloading::Library::new(&path)?.get::<unsafe extern "C" fn()>(b"audio_propagation_init\0")? };
    println!("{} loads, and has the entry point.", path.display());
    Ok(())
}
