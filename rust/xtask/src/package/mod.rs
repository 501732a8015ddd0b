//! `cargo xtask package`: the zip for the Asset Library.

mod library;
mod notices;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use propagation_harness::{addon, repository};
use zip::write::SimpleFileOptions;

const MANIFEST: &str = "audio_propagation.gdextension";

/// The contents of files, keyed by their paths relative to the addon's folder.
type Files = BTreeMap<String, Vec<u8>>;

/// Packs this machine's library, or those in a folder that is laid out as the addon's `bin/`.
pub fn write(libraries: Option<&Path>, folder: &Path) -> Result<PathBuf> {
    let mut files = Files::new();
    read_folder(&repository().join(addon::FOLDER), "", &mut files)?;
    match libraries {
        Some(libraries) => read_folder(libraries, "bin/", &mut files)?,
        None => {
            let path = addon::library_path();
            let path = path.strip_prefix(addon::FOLDER)?.to_string_lossy().replace('\\', "/");
            files.insert(path, fs::read(library::build()?)?);
        }
    }
    for (path, bytes) in files.iter().filter(|(path, _)| path.starts_with("bin/")) {
        library::check(path, bytes).with_context(|| format!("{path} cannot be released"))?;
    }
    files.insert(MANIFEST.to_owned(), manifest_for(&files)?.into());
    files.insert("THIRD_PARTY_NOTICES.txt".to_owned(), notices::write()?.into());

    fs::create_dir_all(folder)?;
    let file = folder.join(concat!("audio-propagation-", env!("CARGO_PKG_VERSION"), ".zip"));
    let mut zip = zip::ZipWriter::new(fs::File::create(&file)?);
    for (path, bytes) in &files {
        let mode = if path.starts_with("bin/") { 0o755 } else { 0o644 };
        zip.start_file(format!("{}/{path}", addon::FOLDER), SimpleFileOptions::default().unix_permissions(mode))?;
        zip.write_all(bytes)?;
    }
    zip.finish()?;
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
    Ok(kept.flat_map(|line| [line, "\n"]).collect())
}
