//! Finds or installs Godot, and starts it.

mod official;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::debian;
use crate::display::Display;
use crate::folders::cache_folder;
use crate::process::{Finished, run_to_end};

const OLDEST_VERSION: (u32, u32) = (4, 4);

/// A Godot editor, 4.4 or later.
pub struct Godot(PathBuf);

impl Godot {
    /// Uses the program that `GODOT` names, or else one on the `PATH`, or else installs one into the user's cache
    /// folder.
    pub fn find_or_install() -> Result<Self> {
        if let Some(named) = std::env::var_os("GODOT").filter(|named| !named.is_empty()) {
            return Self::at(Path::new(&named)).context("GODOT must name a Godot 4.4 or later; correct it or unset it");
        }
        if let Some(found) = ["godot", "godot4"].into_iter().find_map(|name| Self::at(Path::new(name)).ok()) {
            return Ok(found);
        }
        let cache = cache_folder().context("Godot cannot be installed; set GODOT")?;
        let lock = std::fs::File::create(cache.join("install.lock"))?;
        lock.lock()?;
        let installed = if debian::is_here() { debian::godot() } else { official::install(&cache) };
        Self::at(&installed.context("cannot install Godot; install 4.4 or later yourself, and set GODOT to it")?)
    }

    fn at(program: &Path) -> Result<Self> {
        let path = which::which(program).with_context(|| format!("{} is not a program", program.display()))?;
        let output = Command::new(&path).args(["--headless", "--version"]).output()?;
        let printed = String::from_utf8_lossy(&output.stdout);
        ensure!(is_supported(&printed), "{} is version \"{}\"", path.display(), printed.trim());
        Ok(Self(path))
    }

    /// Finds the release export template for Linux: the one that `GODOT_TEMPLATE` names, or else Debian's, or else the
    /// official one.
    pub fn release_template(&self) -> Result<PathBuf> {
        let named = std::env::var_os("GODOT_TEMPLATE").filter(|named| !named.is_empty()).map(PathBuf::from);
        let beside = Some(self.0.with_file_name("godot-template-release")).filter(|path| path.exists());
        if let Some(template) = named.or(beside) {
            return Ok(template);
        }
        let version = String::from_utf8(Command::new(&self.0).args(["--headless", "--version"]).output()?.stdout)?;
        official::install_template(&cache_folder()?, &version)
            .context("set GODOT_TEMPLATE to your Godot's release template")
    }

    /// The path of the editor's executable.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A command that opens a project.
    pub fn open(&self, project: &Path) -> Command {
        let mut command = Command::new(&self.0);
        // With RUST_BACKTRACE set, a debug build of gdext would take a backtrace at every borrow.
        command.arg("--path").arg(project).env("RUST_LIB_BACKTRACE", "0");
        command
    }

    /// Imports a project's files, which a game needs before its first run.
    pub fn import(&self, project: &Path, log: &Path) -> Result<Finished> {
        run_to_end(self.open(project).args(["--headless", "--import"]), log, Duration::from_secs(300))
    }

    /// A command that runs a project faster than real time and writes its mix to `folder/mix.wav`.
    /// The writer also saves every frame there, so the project should have a tiny viewport.
    pub fn record(&self, project: &Path, display: &Display, folder: &Path, fps: u32) -> Command {
        let mut command = self.open(project);
        command
            .args(["--fixed-fps", &fps.to_string(), "--disable-render-loop", "--write-movie"])
            .arg(folder.join("mix.png"));
        display.attach(&mut command);
        command
    }
}

/// Has Godot keep its settings, caches and `user://` files in a folder, and leave the user's own alone.
pub fn keep_settings_in<'a>(folder: &Path, command: &'a mut Command) -> &'a mut Command {
    let variables: &[&str] = match std::env::consts::OS {
        "windows" => &["APPDATA", "LOCALAPPDATA"],
        "macos" => &["HOME"],
        _ => &["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"],
    };
    command.envs(variables.iter().map(|variable| (variable, folder)))
}

fn is_supported(printed: &str) -> bool {
    printed.lines().any(|line| {
        let mut numbers = line.trim().split('.').map(|part| part.parse::<u32>().ok());
        numbers.next().flatten().zip(numbers.next().flatten()).is_some_and(|version| version >= OLDEST_VERSION)
    })
}

#[cfg(test)]
mod tests {
    use super::is_supported;

    #[test]
    fn only_4_4_and_later_is_supported() {
        for version in ["4.4.stable.official.4c311cbee", "4.10.1.stable.mono\r\n", "a warning\n4.6.3.stable.debian"] {
            assert!(is_supported(version), "{version}");
        }
        for version in ["4.3.stable.official", "3.6.stable", "", "command not found"] {
            assert!(!is_supported(version), "{version}");
        }
    }
}
