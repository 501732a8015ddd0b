//! Runs other programs.

use std::fs::File;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use crate::folders::repository;

/// A Cargo command that runs in the root of the checkout.
pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(repository());
    command
}

/// Runs a command with its output on this terminal, and returns an error if it fails.
pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    ensure!(status.success(), "{} failed ({status})", command.get_program().display());
    Ok(())
}

/// How a run of Godot ended.
pub struct Finished {
    /// Its exit status.
    pub status: ExitStatus,
    /// Everything that it printed, on both output streams.
    pub log: String,
}

impl Finished {
    /// The first line of each error and warning in the log, except those that a virtual display causes.
    pub fn complaints(&self) -> Vec<&str> {
        let is_complaint = |line: &&str| ["ERROR:", "WARNING:", "panicked"].iter().any(|mark| line.contains(mark));
        let places = self.log.lines().skip(1).chain([""]);
        let is_ours = |&(line, place): &(&str, &str)| !line.contains("V-Sync") && !place.contains("_driver_vulkan");
        self.log.lines().zip(places).filter(is_ours).map(|(line, _)| line).filter(is_complaint).collect()
    }

    /// Fails on a bad exit code, and on any error or warning.
    pub fn ensure_clean(&self) -> Result<()> {
        ensure!(
            self.status.success() && self.complaints().is_empty(),
            "Godot ended with {}:\n{}",
            self.status,
            self.log
        );
        Ok(())
    }
}

/// Runs a command with its output in the file `log`, and ends it if it takes longer than `limit`.
pub fn run_to_end(command: &mut Command, log: &Path, limit: Duration) -> Result<Finished> {
    let file = File::create(log)?;
    let mut child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn()?;
    let read_log = || std::fs::read(log).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let start = Instant::now();
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Finished { status, log: read_log()? });
        }
        if start.elapsed() > limit {
            child.kill()?;
            child.wait()?;
            bail!("{command:?} did not end within {limit:?}:\n{}", read_log()?);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
