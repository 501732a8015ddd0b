//! The folders that the tools work in.

use std::path::{Path, PathBuf};

/// The folder in the user's cache that holds downloaded tools. Each installer states when it reuses its copy.
pub fn cache_folder() -> anyhow::Result<PathBuf> {
    let cache = dirs::cache_dir().ok_or(anyhow::anyhow!("there is no cache folder"))?.join("audio-propagation");
    std::fs::create_dir_all(&cache)?;
    Ok(cache)
}

/// The root of the checkout.
pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in rust/").to_owned()
}
