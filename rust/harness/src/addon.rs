//! Builds the addon and copies it into projects.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::folders::repository;
use crate::process::cargo;

/// The addon's folder, in the checkout and in any project.
pub const FOLDER: &str = "addons/audio_propagation";

/// How the name of a file begins while it is being copied.
const STAGED: &str = ".staged";

/// The path at which the `.gdextension` file expects this platform's library, relative to the root of a project.
pub fn library_path() -> PathBuf {
    let platform = if OS == "macos" { OS.to_owned() } else { format!("{OS}-{ARCH}") };
    Path::new(FOLDER).join("bin").join(platform).join(format!("{DLL_PREFIX}audio_propagation{DLL_SUFFIX}"))
}

/// Compiles the library, puts it in the addon's `bin/`, and returns its path there.
pub fn build(release: bool) -> Result<PathBuf> {
    // Selecting xtask too gives the dependencies that both share the same features, so Cargo does not rebuild them.
    let options: &[&str] = if release { &["--release"] } else { &["--lib", "--package", "xtask"] };
    let (built, installed) = (compile(cargo().arg("build").args(options))?, repository().join(library_path()));
    replace_file(&built, &installed)?;
    Ok(installed)
}

/// Runs a Cargo build command on the addon's package, and returns the path of the library that it built.
pub fn compile(command: &mut Command) -> Result<PathBuf> {
    let output = command
        .args(["--package", "audio-propagation", "--message-format", "json-render-diagnostics"])
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the library did not compile");
    let messages =
        output.stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    messages
        .filter(|message| message["target"]["name"] == "audio_propagation")
        .flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default())
        .find_map(|name| {
            name.as_str()
                .filter(|name| [".so", ".dll", ".dylib"].iter().any(|end| name.ends_with(end)))
                .map(PathBuf::from)
        })
        .context("Cargo built no library")
}

/// Copies the built addon into a project, as a user would.
pub fn install_into(project: &Path) -> Result<()> {
    copy_folder(&repository().join(FOLDER), &project.join(FOLDER))
}

/// Copies a folder's contents into another folder, replacing files of the same name.
pub fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for entry in fs::read_dir(from).with_context(|| format!("cannot read {}", from.display()))? {
        let entry = entry?;
        // Another process may be in the middle of replacing a file here.
        if entry.file_name().to_string_lossy().starts_with(STAGED) {
            continue;
        }
        let copy = if entry.file_type()?.is_dir() { copy_folder } else { replace_file };
        copy(&entry.path(), &to.join(entry.file_name()))?;
    }
    Ok(())
}

/// Copies to a temporary file and renames it, because overwriting a library in place would crash an editor that has it
/// loaded.
pub fn replace_file(from: &Path, to: &Path) -> Result<()> {
    let folder = to.parent().context("a file has a folder")?;
    fs::create_dir_all(folder)?;
    let staged = tempfile::NamedTempFile::with_prefix_in(STAGED, folder)?.into_temp_path();
    fs::copy(from, &staged)?;
    staged.persist(to).with_context(|| format!("cannot replace {}; close any game that is using it", to.display()))
}
