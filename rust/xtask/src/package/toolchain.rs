//! The compilers and linkers that build for other platforms. They are installed into the cache folder, under names that
//! contain their versions, so that they never go stale.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use propagation_harness::{cache_folder, cargo, repository, succeed};

/// Zig can link for any platform and any version of glibc, with no SDK.
const LINKERS: [&str; 2] = ["cargo-zigbuild==0.23.4", "ziglang==0.15.2"];
/// The newest Rust for which conda-forge has the standard libraries of all of [`CONDA_TARGETS`].
const CONDA_RUST: &str = "1.94.0";
const CONDA_TARGETS: [&str; 4] =
    ["aarch64-apple-darwin", "x86_64-apple-darwin", "aarch64-unknown-linux-gnu", "aarch64-apple-ios"];
/// Apple's tools for marking and joining libraries, and one that signs them.
const APPLE_TOOLS: [&str; 2] = ["cctools_osx-arm64", "sigtool"];

/// A Cargo command for a target, such as `build` or `test`. The target may end in a version of glibc.
///
/// On Linux it links with Zig, except for Android, whose NDK has a linker of its own.
pub fn cargo_for(subcommand: &str, target: &str) -> Result<Command> {
    let triple = target.split('.').next().unwrap_or(target);
    let uses_zig = cfg!(target_os = "linux") && subcommand != "check" && !triple.ends_with("android");
    let zig =
        uses_zig.then(install_linkers).transpose().context("linking with Zig takes Python 3 with its venv module")?;
    let rust = (!has_std(triple) && !add_with_rustup(triple)).then(install_rust).transpose();
    let rust = rust.with_context(|| format!("rustup could not add {triple}, and nor could conda-forge"))?;
    let mut command = match (&zig, &rust) {
        (Some(zig), _) => Command::new(zig.join("cargo-zigbuild")),
        (None, Some(rust)) => Command::new(rust.join("cargo")),
        (None, None) => cargo(),
    };
    command.current_dir(repository()).args([subcommand, "--locked", "--target", target]);
    if let Some(rust) = &rust {
        // Another compiler would overwrite the usual build.
        command.env("CARGO_TARGET_DIR", repository().join("target/cross"));
        command.env("CARGO", rust.join("cargo")).env("RUSTC", rust.join("rustc"));
        if !CONDA_TARGETS.contains(&triple) {
            command.arg("-Zbuild-std=std,panic_unwind").env("RUSTC_BOOTSTRAP", "1");
        }
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    command.env("PATH", std::env::join_paths(zig.into_iter().chain(rust).chain(std::env::split_paths(&path)))?);
    Ok(command)
}

/// One of the tools that make a library for macOS: `vtool`, `lipo` or `codesign`.
pub fn apple_tool(name: &str) -> Result<Command> {
    if cfg!(target_os = "macos") {
        return Ok(Command::new(name));
    }
    let folder = install_from_conda("apple-tools", &APPLE_TOOLS.map(str::to_owned))
        .context("the library for macOS is joined and signed with tools from conda-forge")?;
    // Apple's own tools have their target in front of their name.
    let find = |name: &str| -> Result<PathBuf> {
        let mut programs = std::fs::read_dir(&folder)?.flatten().map(|entry| entry.file_name());
        let found = programs
            .find(|it| it.to_str().is_some_and(|it| it.contains("-apple-") && it.ends_with(&format!("-{name}"))));
        Ok(folder.join(found.unwrap_or(name.into())))
    };
    let mut command = Command::new(find(name)?);
    command.env("CODESIGN_ALLOCATE", find("codesign_allocate")?);
    Ok(command)
}

/// The linker of the Android NDK that an environment variable names, for a target and an API level.
pub fn android_linker(triple: &str, api_level: u32) -> Option<PathBuf> {
    let roots =
        ["ANDROID_NDK_HOME", "ANDROID_NDK_ROOT", "ANDROID_NDK_LATEST_HOME"].into_iter().filter_map(std::env::var_os);
    let linker = format!("toolchains/llvm/prebuilt/linux-x86_64/bin/{triple}{api_level}-clang");
    roots.map(|root| Path::new(&root).join(&linker)).find(|linker| linker.exists())
}

fn has_std(triple: &str) -> bool {
    let output = Command::new("rustc").args(["--print", "target-libdir", "--target", triple]).output();
    output.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).exists())
}

fn add_with_rustup(triple: &str) -> bool {
    let mut rustup = Command::new("rustup");
    rustup.args(["target", "add", triple]).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

/// Returns the folder that holds conda-forge's `cargo` and `rustc`.
fn install_rust() -> Result<PathBuf> {
    let libraries = CONDA_TARGETS.map(|target| format!("rust-std-{target}"));
    let packages = ["rust", "rust-src"].into_iter().chain(libraries.iter().map(String::as_str));
    let packages: Vec<_> = packages.map(|package| format!("{package}={CONDA_RUST}")).collect();
    install_from_conda(&format!("rust-{CONDA_RUST}"), &packages)
}

/// Returns the folder that holds the linkers' programs.
fn install_linkers() -> Result<PathBuf> {
    let folder = cache_folder()?.join(LINKERS.join("-").replace("==", "-"));
    if !folder.join("bin/cargo-zigbuild").exists() {
        eprintln!("Installing Zig's linker into {}.", folder.display());
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
        let mut pip = Command::new(folder.join("bin/pip"));
        succeed(pip.args(["install", "--quiet", "--disable-pip-version-check"]).args(LINKERS))?;
    }
    Ok(folder.join("bin"))
}

/// Returns the folder that holds the packages' programs.
fn install_from_conda(name: &str, packages: &[String]) -> Result<PathBuf> {
    let folder = cache_folder()?.join(name);
    let complete = folder.join("complete");
    if !complete.exists() {
        let conda = ["micromamba", "mamba", "conda"].into_iter().find_map(|name| which::which(name).ok());
        let mut conda = Command::new(conda.context("install micromamba, mamba or conda")?);
        eprintln!("Installing {name} from conda-forge into {}.", folder.display());
        if folder.exists() {
            std::fs::remove_dir_all(&folder)?;
        }
        conda.args(["create", "--quiet", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        succeed(conda.arg(&folder).args(packages))?;
        std::fs::write(complete, "")?;
    }
    Ok(folder.join("bin"))
}
