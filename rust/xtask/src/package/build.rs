//! Builds the libraries for release.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use propagation_harness::{addon, succeed};

use super::inspect::{GLIBC_FLOOR, MACOS_FLOORS};
use super::toolchain::{android_linker, apple_tool, cargo_for};
use super::{Files, MACOS};

pub const WINDOWS: &str = "x86_64-pc-windows-gnu";
/// The version of the SDK whose stubs Zig links against.
const MACOS_SDK: &str = "15.5";
/// Godot's own lowest level.
const ANDROID_API_LEVEL: u32 = 24;

/// Builds the library for this machine.
pub fn for_this_machine() -> Result<Files> {
    let bytes = match OS {
        "linux" => linux(ARCH)?,
        "macos" => macos(&[ARCH])?,
        // Without the flag, players would need the Visual C++ runtime.
        _ => fs::read(compile(
            cargo_for("build", &format!("{ARCH}-pc-windows-msvc"))?,
            "symbols",
            &["-Ctarget-feature=+crt-static"],
        )?)?,
    };
    let path = addon::library_path().strip_prefix(addon::FOLDER)?.to_string_lossy().replace('\\', "/");
    Ok(Files::from([(path, bytes)]))
}

/// Builds the libraries for Linux, Windows and macOS, and for Android if there is an NDK.
pub fn for_all_platforms() -> Result<Files> {
    ensure!(OS == "linux", "--all builds on Linux; leave it out to build for this machine");
    let mut files = Files::new();
    for arch in ["x86_64", "aarch64"] {
        files.insert(format!("bin/linux-{arch}/libaudio_propagation.so"), linux(arch)?);
        let triple = format!("{arch}-linux-android");
        let Some(linker) = android_linker(&triple, ANDROID_API_LEVEL) else {
            eprintln!("Android on {arch} is left out, since ANDROID_NDK_HOME names no NDK.");
            continue;
        };
        let mut command = cargo_for("build", &triple)?;
        command.env(format!("CARGO_TARGET_{}_LINKER", triple.to_uppercase().replace('-', "_")), linker);
        files.insert(
            format!("bin/android-{arch}/libaudio_propagation.so"),
            fs::read(compile(command, "symbols", &[])?)?,
        );
    }
    let windows = compile(cargo_for("build", WINDOWS)?, "symbols", &[])?;
    files.insert("bin/windows-x86_64/audio_propagation.dll".to_owned(), fs::read(windows)?);
    files.insert(MACOS.to_owned(), macos(&["x86_64", "aarch64"])?);
    Ok(files)
}

fn linux(arch: &str) -> Result<Vec<u8>> {
    let [major, minor] = GLIBC_FLOOR;
    let command = cargo_for("build", &format!("{arch}-unknown-linux-gnu.{major}.{minor}"))?;
    Ok(fs::read(compile(command, "symbols", &[])?)?)
}

/// One library with a slice for each architecture, signed ad hoc.
fn macos(architectures: &[&str]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let (library, mut lipo) = (folder.path().join("libaudio_propagation.dylib"), apple_tool("lipo")?);
    for &arch in architectures {
        let mut command = cargo_for("build", &format!("{arch}-apple-darwin"))?;
        let [major, minor] = MACOS_FLOORS[usize::from(arch == "aarch64")];
        let oldest = format!("{major}.{minor}");
        command.env("MACOSX_DEPLOYMENT_TARGET", &oldest);
        // The linker strips it. Rust's own stripping misaligns the symbols' names, and macOS 27 then refuses the library
        // (rust-lang/rust#157750).
        let slice = compile(command, "none", &["-Clink-arg=-Wl,-S", "-Clink-arg=-Wl,-x"])?;
        // The code is compiled for the oldest version, but Zig marks every library as needing macOS 13.
        let (marked, mut vtool) = (folder.path().join(arch), apple_tool("vtool")?);
        vtool.args([if major < 11 { "-set-version-min" } else { "-set-build-version" }, "macos", &oldest, MACOS_SDK]);
        succeed(vtool.args(["-replace", "-output"]).arg(&marked).arg(slice))?;
        lipo.arg(marked);
    }
    succeed(lipo.args(["-create", "-output"]).arg(&library))?;
    succeed(apple_tool("codesign")?.args(["--force", "--sign", "-"]).arg(&library))?;
    Ok(fs::read(library)?)
}

/// `flags` replaces any of the user's own, since one such as `target-cpu=native` would keep other machines from running
/// the library.
fn compile(mut command: Command, strip: &str, flags: &[&str]) -> Result<PathBuf> {
    command.env("CARGO_PROFILE_RELEASE_STRIP", strip).env("CARGO_PROFILE_RELEASE_BUILD_OVERRIDE_STRIP", "none");
    addon::compile(command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")).arg("--release"))
}
