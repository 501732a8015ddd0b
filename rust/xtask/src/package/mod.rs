//! `cargo xtask package`: the zip for the Asset Library.

mod build;
mod inspect;
mod notices;
mod signature;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod toolchain;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use propagation_harness::{addon, repository};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

pub use build::WINDOWS;
pub use toolchain::cargo_for;

const ZIP: &str = concat!("audio-propagation-", env!("CARGO_PKG_VERSION"), ".zip");
const MANIFEST: &str = "audio_propagation.gdextension";

const MACOS: &str = "bin/macos/libaudio_propagation.dylib";

/// The contents of files, keyed by their paths relative to the addon's folder.
type Files = BTreeMap<String, Vec<u8>>;

/// Which libraries go into the zip.
#[derive(Clone, Copy)]
pub enum Libraries<'a> {
    ThisMachine,
    All,
    /// Those in a folder that is laid out as the addon's `bin/`.
    In(&'a Path),
}

/// Writes the zip into a folder, with its SHA-256 checksum beside it.
pub fn write(libraries: Libraries, folder: &Path) -> Result<PathBuf> {
    let mut files = Files::new();
    read_folder(&repository().join(addon::FOLDER), "", &mut files)?;
    match libraries {
        Libraries::ThisMachine => files.extend(build::for_this_machine()?),
        Libraries::All => files.extend(build::for_all_platforms()?),
        Libraries::In(libraries) => read_folder(libraries, "bin/", &mut files)?,
    }
    files.insert(MANIFEST.to_owned(), manifest_for(&files)?.into());
    for (path, bytes) in files.iter().filter(|(path, _)| path.starts_with("bin/")) {
        inspect::check(path, bytes).with_context(|| format!("{path} cannot be released"))?;
    }
    files.insert("THIRD_PARTY_NOTICES.txt".to_owned(), notices::write()?.into());

    fs::create_dir_all(folder)?;
    let file = folder.join(ZIP);
    let mut zip = zip::ZipWriter::new(fs::File::create(&file)?);
    for (path, bytes) in &files {
        let mode = if path.starts_with("bin/") { 0o755 } else { 0o644 };
        zip.start_file(format!("{}/{path}", addon::FOLDER), SimpleFileOptions::default().unix_permissions(mode))?;
        zip.write_all(bytes)?;
    }
    zip.finish()?;
    let checksum: String = Sha256::digest(fs::read(&file)?).iter().map(|byte| format!("{byte:02x}")).collect();
    fs::write(file.with_added_extension("sha256"), format!("{checksum}  {ZIP}\n"))?;
    Ok(file)
}

/// Reads a folder recursively. It skips the addon's `bin/`, which may hold a debug build.
fn read_folder(folder: &Path, prefix: &str, files: &mut Files) -> Result<()> {
    for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().display());
        if !entry.file_type()?.is_dir() {
            files.insert(path, fs::read(entry.path())?);
        } else if path != "bin" {
            read_folder(&entry.path(), &(path + "/"), files)?;
        }
    }
    Ok(())
}

/// The `.gdextension` file without the platforms that have no library in `files`, because Godot's exporter fails if a
/// listed library is missing.
fn manifest_for(files: &Files) -> Result<String> {
    let manifest = std::str::from_utf8(&files[MANIFEST])?;
    let library_in = |line: &str| line.split('"').nth(1).filter(|path| path.starts_with("bin/")).map(str::to_owned);
    let (named, mut here): (Vec<_>, _) = (
        manifest.lines().filter_map(library_in).collect(),
        files.keys().filter(|path| path.starts_with("bin/")).peekable(),
    );
    ensure!(here.peek().is_some(), "there is no library to pack; they are looked for as {}", named.join(", "));
    for path in here {
        ensure!(named.contains(path), "{path} is no platform's library; those are {}", named.join(", "));
    }
    let kept = manifest.lines().filter(|line| library_in(line).is_none_or(|path| files.contains_key(&path)));
    let manifest: String = kept.flat_map(|line| [line, "\n"]).collect();
    // A Mac builds only its own slice, and must not claim the other.
    Ok(match files.get(MACOS).and_then(|library| inspect::architectures(library).ok()).as_deref() {
        Some([arch]) => manifest.replace("macos.single", &format!("macos.single.{}", arch.replace("aarch64", "arm64"))),
        _ => manifest,
    })
}
