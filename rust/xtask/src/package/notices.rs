//! The licences of the crates that are linked into the library, on any platform.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Result, ensure};
use propagation_harness::cargo;
use serde::Deserialize;

const HEADING: &str = "The built-in head for headphones is derived from \"HRTF Measurements of a KEMAR Dummy-Head Microphone\"\n\
    by Bill Gardner and Keith Martin, copyright 1994 by the MIT Media Laboratory. The data is free to use, provided that\n\
    its authors are cited.\n\n\
    The libraries of Audio Propagation hold the Rust standard library (MIT OR Apache-2.0,\n\
    https://github.com/rust-lang/rust) and the crates below, unchanged. The source of each is at its address.\n\
    The Mozilla Public License 2.0 is at https://mozilla.org/MPL/2.0/. The texts that the crates come with follow.\n\n";

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    repository: Option<String>,
    manifest_path: PathBuf,
    /// This is `None` for the workspace's own crates.
    source: Option<String>,
}

fn ask_cargo(arguments: &str) -> Result<String> {
    let output = cargo().args(arguments.split(' ')).args(["--locked", "--quiet"]).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cargo {arguments} failed");
    Ok(String::from_utf8(output.stdout)?)
}

pub fn write() -> Result<String> {
    let tree = ask_cargo("tree --package audio-propagation --edges normal,no-proc-macro --target all --prefix none")?;
    let linked: BTreeSet<Vec<_>> = tree.lines().map(|line| line.split(' ').take(2).collect()).collect();
    let Metadata { packages } = serde_json::from_str(&ask_cargo("metadata --format-version 1")?)?;
    let (mut notices, mut texts) = (HEADING.to_owned(), BTreeMap::<String, Vec<&str>>::new());
    for Package { name, version, license, repository, manifest_path, source } in &packages {
        if source.is_none() || !linked.contains(&vec![name.as_str(), &format!("v{version}")]) {
            continue;
        }
        ensure!(license.is_some(), "the crate {name} names no licence");
        let [license, repository] = [license, repository].map(|text| text.as_deref().unwrap_or_default());
        writeln!(notices, "{name} {version} ({license}) {repository}")?;
        for entry in fs::read_dir(manifest_path.with_file_name(""))? {
            let path = entry?.path();
            let file = path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
            if path.is_file() && ["LICEN", "COPYING", "COPYRIGHT", "NOTICE"].iter().any(|start| file.starts_with(start))
            {
                let text = String::from_utf8_lossy(&fs::read(path)?).replace('\r', "");
                texts.entry(text.trim().to_owned()).or_default().push(name);
            }
        }
    }
    for (text, names) in texts {
        write!(notices, "\n{}\nFrom {}:\n\n{text}\n", "=".repeat(80), names.join(", "))?;
    }
    Ok(notices)
}
