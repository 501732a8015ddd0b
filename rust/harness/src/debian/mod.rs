//! Unpacks programs from Debian's packages into the cache folder.
//!
//! A copy has no version in its key, and is reused for as long as it is there. Delete its folder to get a newer one.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::folders::cache_folder;

/// Whether this is the system that the scripts are written for.
pub fn is_here() -> bool {
    let release = std::fs::read_to_string("/etc/os-release").unwrap_or_default();
    cfg!(target_arch = "x86_64") && release.lines().any(|line| line == "ID=debian")
}

/// The Godot editor, with its export templates beside it.
pub(crate) fn godot() -> Result<PathBuf> {
    unpack("debian", include_str!("godot.sh"))
}

/// A folder with qemu under `root/`, and Godot for ARM64 under `arm64/`.
pub fn qemu() -> Result<PathBuf> {
    unpack("qemu", include_str!("qemu.sh"))
}

/// The folder that holds `wine64` and `wineserver64`.
pub fn wine() -> Result<PathBuf> {
    unpack("wine", include_str!("wine.sh"))
}

fn unpack(folder: &str, script: &str) -> Result<PathBuf> {
    let output = Command::new("bash")
        .args(["-c", &[include_str!("unpack.sh"), script].concat(), "unpack.sh"])
        .arg(cache_folder()?.join(folder))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "unpacking Debian's packages failed");
    Ok(String::from_utf8(output.stdout)?.trim().into())
}
