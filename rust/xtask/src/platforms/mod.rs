//! `cargo xtask test --platforms`: runs as much of each platform's library as one Linux machine can.

mod scene;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use propagation_harness::engine::Godot;
use propagation_harness::{addon, debian, repository, succeed};

use crate::package::{self, Libraries, WINDOWS, cargo_for};
use scene::Scene;

/// The oldest x86-64 processor that Godot 4.5 and later run on. It has SSE4.2, and no AVX.
const OLDEST_PROCESSOR: &str = "Nehalem";

/// Plays the scene from a zip, in this machine's Godot.
pub fn try_zip(zip: &Path) -> Result<()> {
    Scene::install(zip)?.play(Command::new(Godot::find_or_install()?.path())).map(drop)
}

pub fn run() -> Result<()> {
    ensure!(
        debian::is_here(),
        "--platforms unpacks qemu and Wine from Debian's packages, so it needs Debian on x86-64"
    );
    // Packing reads each library, and refuses one with a fault in its format, exports, imports or signature.
    let scene = Scene::install(&package::write(Libraries::All, &repository().join("target/package"))?)?;
    run_under_qemu(&scene)?;
    run_under_wine(&scene)?;
    for (target, packages) in [
        ("aarch64-linux-android", &["--package", "audio-propagation"][..]),
        ("aarch64-apple-ios", &["--package", "audio-propagation"]),
        (WINDOWS, &["--package", "xtask", "--package", "propagation-harness", "--all-targets"]),
        ("aarch64-apple-darwin", &["--package", "xtask", "--package", "propagation-harness", "--all-targets"]),
    ] {
        println!("Type-checking for {target}.");
        succeed(cargo_for("check", target)?.args(packages))?;
    }
    println!("Every platform passed.");
    Ok(())
}

fn run_under_qemu(scene: &Scene) -> Result<()> {
    let (godot, folder) = (Godot::find_or_install()?, debian::qemu()?);
    let qemu = |arch: &str| Command::new(folder.join(format!("root/usr/bin/qemu-{arch}")));
    println!("Linux on x86-64:");
    let reference = scene.play(Command::new(godot.path()))?;

    println!("Linux on ARM64, under qemu:");
    let (mut arm, system) = (qemu("aarch64"), folder.join("arm64/usr"));
    let libraries = system.join("lib/aarch64-linux-gnu");
    let path = format!("LD_LIBRARY_PATH={0}:{0}/pulseaudio", libraries.display());
    arm.arg("-L").arg(&system).args(["-E", &path]).arg(system.join("bin/godot"));
    scene.play(arm)?.compare_with(&reference)?;

    println!("Linux on x86-64, with qemu's {OLDEST_PROCESSOR}:");
    let mut old = qemu("x86_64");
    old.args(["-cpu", OLDEST_PROCESSOR]).arg(godot.path());
    scene.play(old)?.compare_with(&reference)
}

/// There is no Godot for Windows to run, so this loads the DLL and runs the tests that need no engine.
fn run_under_wine(scene: &Scene) -> Result<()> {
    println!("Windows on x86-64, under Wine:");
    let wine = debian::wine()?;
    let under_wine = |subcommand: &str| -> Result<Command> {
        let mut command = cargo_for(subcommand, WINDOWS)?;
        command.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER", wine.join("wine64"));
        command.env("WINESERVER", wine.join("wineserver64")).env("WINEPREFIX", repository().join("target/wine"));
        command.env("WINEDLLOVERRIDES", "mscoree,mshtml=").env("WINEDEBUG", "-all");
        Ok(command)
    };
    let library = scene.project().join(addon::FOLDER).join("bin/windows-x86_64/audio_propagation.dll");
    succeed(
        under_wine("run")?.args(["--package", "propagation-harness", "--example", "find_entry", "--"]).arg(library),
    )?;
    let crates = ["propagation-core", "propagation-render", "propagation-bake"].map(|name| ["--package", name]);
    succeed(under_wine("test")?.args(crates.as_flattened()).args(["--lib", "--tests", "--", "--quiet"]))
}
