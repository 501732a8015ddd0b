//! Builds the library for release, and checks that a library is fit to release.

use std::env::consts::ARCH;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use object::read::elf::ElfFile64;
use object::{Endianness, Object};
use propagation_harness::{addon, cache_folder, cargo, succeed};

/// The oldest glibc that the Linux library must run with. Godot's official builds need the same version.
pub const GLIBC_FLOOR: [u32; 2] = [2, 28];
/// Zig can link against any version of glibc, whereas the system linker always uses the installed one.
const LINKERS: [&str; 2] = ["cargo-zigbuild==0.22.1", "ziglang==0.15.2"];

/// Builds the library for this machine's platform, and returns its path.
pub fn build() -> Result<PathBuf> {
    let mut command = cargo();
    if cfg!(target_os = "linux") {
        let tools = install_linkers().context("linking for older Linux takes Python 3 with its venv module")?;
        let path = std::env::var_os("PATH").unwrap_or_default();
        command.env("PATH", std::env::join_paths([tools].into_iter().chain(std::env::split_paths(&path)))?);
        let [major, minor] = GLIBC_FLOOR;
        command.args(["zigbuild", "--target", &format!("{ARCH}-unknown-linux-gnu.{major}.{minor}")]);
    } else {
        command.arg("build");
    }
    addon::compile(command.args(["--release", "--locked"]).env("CARGO_PROFILE_RELEASE_STRIP", "symbols"))
}

/// Returns the folder that holds the linkers' programs. It is a cache whose name contains the versions in [`LINKERS`],
/// so it never goes stale.
fn install_linkers() -> Result<PathBuf> {
    let folder = cache_folder()?.join(LINKERS.join("-").replace("==", "-"));
    if !folder.join("bin/cargo-zigbuild").exists() {
        eprintln!("Installing Zig's linker into {}.", folder.display());
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
        succeed(
            Command::new(folder.join("bin/pip"))
                .args(["install", "--quiet", "--disable-pip-version-check"])
                .args(LINKERS),
        )?;
    }
    Ok(folder.join("bin"))
}

/// Checks that a Linux or Android library is stripped, and needs no glibc newer than [`GLIBC_FLOOR`].
pub fn check(path: &str, bytes: &[u8]) -> Result<()> {
    if !path.ends_with(".so") {
        return Ok(());
    }
    let library = ElfFile64::<Endianness>::parse(bytes).context("it is not a 64-bit library")?;
    ensure!(library.symbol_table().is_none(), "it is not stripped; build it with `cargo xtask package`");
    let Some((mut needs, names)) = library.elf_section_table().gnu_verneed(library.endian(), bytes)? else {
        return Ok(());
    };
    let names = library.elf_section_table().strings(library.endian(), bytes, names)?;
    while let Some((_, mut versions)) = needs.next()? {
        while let Some(version) = versions.next()? {
            let name = String::from_utf8_lossy(version.name(library.endian(), names)?);
            let is_old_enough = name.strip_prefix("GLIBC_").is_none_or(|number| {
                number.split('.').take(2).map(|part| part.parse().unwrap_or(u32::MAX)).le(GLIBC_FLOOR)
            });
            let [major, minor] = GLIBC_FLOOR;
            ensure!(
                is_old_enough,
                "it needs {name}, and the floor is {major}.{minor}; build it with `cargo xtask package`"
            );
        }
    }
    Ok(())
}
