//! A display for Godot to record on. Its movie writer crashes without one.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};

use crate::folders::repository;
use crate::process::succeed;

/// Whether the machine has a display that a user could see.
pub fn has_display() -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// The machine's display, or a virtual display that is shut down when this is dropped.
pub struct Display(Option<(Child, String)>);

impl Display {
    /// On Linux this prefers Xvfb, which keeps windows off the desktop. It installs Xvfb if there is no display at all.
    pub fn get() -> Result<Self> {
        static INSTALLING: Mutex<()> = Mutex::new(());
        let installing = INSTALLING.lock().unwrap_or_else(PoisonError::into_inner);
        if !cfg!(target_os = "linux") || which::which("Xvfb").is_err() {
            if has_display() {
                return Ok(Self(None));
            }
            install_xvfb().context(
                "Recording needs a display. Install Xvfb: the package is xvfb on Debian and Ubuntu, \
                xorg-x11-server-Xvfb on Fedora and xorg-server-xvfb on Arch",
            )?;
        }
        drop(installing);
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-screen", "0", "1600x900x24", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let mut number = String::new();
        BufReader::new(server.stdout.as_mut().context("Xvfb has no output")?).read_line(&mut number)?;
        let display = Self(Some((server, format!(":{}", number.trim()))));
        ensure!(!number.is_empty(), "Xvfb did not start");
        Ok(display)
    }

    /// Makes a command open its windows on this display.
    pub fn attach(&self, command: &mut Command) {
        if let Some((_, name)) = &self.0 {
            command.env("DISPLAY", name).env_remove("WAYLAND_DISPLAY");
            // Xvfb draws in software, and each run would otherwise compile the same shaders again.
            command.env("MESA_SHADER_CACHE_DIR", repository().join("target/shaders"));
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Some((server, _)) = &mut self.0 {
            let _ = server.kill().and_then(|()| server.wait());
        }
    }
}

fn install_xvfb() -> Result<()> {
    eprintln!("Installing Xvfb, to record without a display.");
    // The packages after xvfb are the libraries that an official Godot build needs to open a window.
    let script = "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        xvfb libgl1 libgl1-mesa-dri libxcursor1 libxinerama1 libxi6 libxrandr2 libxkbcommon0 libfontconfig1";
    let is_root = Command::new("id").arg("-u").output()?.stdout.trim_ascii() == b"0";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    succeed(command.args((!is_root).then_some("--non-interactive")).args(["sh", "-c", script]))
}
