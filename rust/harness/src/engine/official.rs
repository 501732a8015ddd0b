//! Installs Godot's official release, checked against its published checksum.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha512};

use crate::process::succeed;

const VERSION: &str = "4.6.3-stable";
const RELEASES: &str = "https://github.com/godotengine/godot/releases/download";

/// One platform's download.
struct Release {
    archive: String,
    /// The path of the executable within the archive.
    program: String,
}

pub(super) fn install(cache: &Path) -> Result<PathBuf> {
    Release::for_platform(OS, ARCH)?.install(&format!("{RELEASES}/{VERSION}"), &cache.join(VERSION))
}

/// Installs the Linux release template. `version` is what the editor prints for `--version`, and must match.
pub(super) fn install_template(cache: &Path, version: &str) -> Result<PathBuf> {
    ensure!(version.contains(&VERSION.replace('-', ".")), "only the templates of {VERSION} are installed for you");
    let program = format!("templates/linux_release.{}", ARCH.replace("aarch64", "arm64"));
    let release = Release { archive: format!("Godot_v{VERSION}_export_templates.tpz"), program };
    release.install(&format!("{RELEASES}/{VERSION}"), &cache.join(format!("{VERSION}-templates")))
}

impl Release {
    fn for_platform(os: &str, arch: &str) -> Result<Self> {
        let name = |suffix: &str| format!("Godot_v{VERSION}_{suffix}");
        // On Windows only the console executable forwards Godot's output.
        let (archive, program) = match (os, arch) {
            ("linux", "x86_64") => ("linux.x86_64", name("linux.x86_64")),
            ("linux", "aarch64") => ("linux.arm64", name("linux.arm64")),
            ("windows", "x86_64") => ("win64.exe", name("win64_console.exe")),
            ("windows", "aarch64") => ("windows_arm64.exe", name("windows_arm64_console.exe")),
            ("macos", _) => ("macos.universal", "Godot.app/Contents/MacOS/Godot".to_owned()),
            _ => bail!("Godot has no official release for {os} on {arch}"),
        };
        Ok(Self { archive: name(archive) + ".zip", program })
    }

    /// `folder` is a cache whose name contains [`VERSION`], so it never goes stale. It is renamed into place only once
    /// it is complete, so that an interrupted install is not reused.
    fn install(&self, base_url: &str, folder: &Path) -> Result<PathBuf> {
        let program = folder.join(&self.program);
        if program.exists() {
            return Ok(program);
        }
        eprintln!("Downloading {} into {}.", self.archive, folder.display());
        let staging = tempfile::tempdir_in(folder.parent().context("the cache has no parent")?)?;
        let download = |name: &str| {
            let file = staging.path().join(name);
            let url = format!("{base_url}/{name}");
            succeed(
                Command::new("curl").args(["--fail", "--location", "--progress-bar", "--output"]).arg(&file).arg(&url),
            )
            .with_context(|| format!("cannot download {url}"))?;
            anyhow::Ok(fs::read(file)?)
        };
        let sums = String::from_utf8(download("SHA512-SUMS.txt")?)?;
        let published = (sums.lines().filter_map(|line| line.split_once(' ')))
            .find_map(|(sum, name)| (name.trim().trim_start_matches('*') == self.archive).then_some(sum))
            .with_context(|| format!("no checksum is published for {}", self.archive))?;
        let archive = download(&self.archive)?;
        ensure!(
            sha512(&archive).eq_ignore_ascii_case(published),
            "{} does not match its published checksum",
            self.archive
        );

        let unpacked = staging.path().join("unpacked");
        zip::ZipArchive::new(std::io::Cursor::new(archive))?.extract(&unpacked)?;
        ensure!(unpacked.join(&self.program).exists(), "{} does not hold {}", self.archive, self.program);
        if folder.exists() {
            fs::remove_dir_all(folder)?;
        }
        fs::rename(unpacked, folder)?;
        Ok(program)
    }
}

fn sha512(bytes: &[u8]) -> String {
    Sha512::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Cursor, Write};
    use std::net::TcpListener;

    use zip::write::SimpleFileOptions;

    use super::*;

    fn archive_of(release: &Release) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(&release.program, SimpleFileOptions::default().unix_permissions(0o755)).unwrap();
        zip.write_all(b"the editor").unwrap();
        zip.finish().unwrap().into_inner()
    }

    /// Starts a server on loopback that answers as many requests as there are files, and then closes.
    fn serve(files: Vec<(String, Vec<u8>)>) -> String {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", server.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut client in server.incoming().take(files.len()).flatten() {
                let request: Vec<_> =
                    BufReader::new(&client).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
                let file = files.iter().find(|(name, _)| request[0].starts_with(&format!("GET /{name} ")));
                let (status, body) = file.map_or(("404 Not Found", &[][..]), |(_, body)| ("200 OK", body));
                write!(client, "HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
                client.write_all(body).unwrap();
            }
        });
        url
    }

    fn publish(release: &Release, sum: &str, name: &str) -> String {
        let sums = format!("{}  other.zip\n{sum}  {}\n", sha512(b"other"), release.archive);
        serve(vec![("SHA512-SUMS.txt".to_owned(), sums.into()), (name.to_owned(), archive_of(release))])
    }

    #[test]
    fn a_release_is_checked_unpacked_and_then_reused() {
        for (os, arch) in [("linux", "x86_64"), ("windows", "x86_64"), ("macos", "aarch64")] {
            let (release, cache) = (Release::for_platform(os, arch).unwrap(), tempfile::tempdir().unwrap());
            let url = publish(&release, &sha512(&archive_of(&release)), &release.archive);
            // The server has closed before the second install, which must therefore use the cache.
            for _ in 0..2 {
                let program = release.install(&url, &cache.path().join("godot")).unwrap();
                assert_eq!(fs::read(&program).unwrap(), b"the editor");
                assert!(cfg!(windows) || which::which(&program).is_ok(), "it is not executable");
            }
        }
    }

    #[test]
    fn a_tampered_or_missing_release_leaves_nothing_behind() {
        let (release, cache) = (Release::for_platform("linux", "x86_64").unwrap(), tempfile::tempdir().unwrap());
        for (served_as, message) in
            [(release.archive.as_str(), "published checksum"), ("elsewhere.zip", "cannot download")]
        {
            let url = publish(&release, &sha512(b"something else"), served_as);
            let error = release.install(&url, &cache.path().join("godot")).unwrap_err();
            assert!(error.to_string().contains(message), "{error}");
            assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 0);
        }
    }
}
