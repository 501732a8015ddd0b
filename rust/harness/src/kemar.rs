//! Fetches MIT's measurements of the KEMAR dummy head, which are not in the repository.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::folders::cache_folder;
use crate::process::succeed;

const FILE: &str = "MIT_KEMAR_normal_pinna.sofa";

/// The SOFA file that `KEMAR_SOFA` names. Without that, it is taken from Debian's `libmysofa1` and kept in the cache.
pub fn kemar_sofa() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("KEMAR_SOFA") {
        return Ok(path.into());
    }
    let cached = cache_folder()?.join(FILE);
    if !cached.exists() {
        let scratch = tempfile::tempdir_in(cache_folder()?)?;
        let script = "{ apt-get download -qq libmysofa1 || { apt-get update -qq && apt-get download -qq libmysofa1; }; } \
            && dpkg -x libmysofa1_*.deb .";
        succeed(Command::new("sh").args(["-c", script]).current_dir(&scratch)).with_context(|| {
            format!("Debian's libmysofa1 could not be fetched. Set KEMAR_SOFA to the path of {FILE}")
        })?;
        std::fs::rename(scratch.path().join("usr/share/libmysofa").join(FILE), &cached)?;
    }
    Ok(cached)
}
