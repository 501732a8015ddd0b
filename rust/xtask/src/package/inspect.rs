//! Reads a library, to check that it is fit to release.

use anyhow::{Context, Result, bail, ensure};
use object::read::elf::ElfFile64;
use object::read::macho::{FatArch, LoadCommandVariant, MachOFatFile32, MachOFile64};
use object::{Architecture, BinaryFormat, Endianness, File, Object, macho};

use super::signature;

/// The oldest glibc that the Linux library must run with. Godot's official builds need the same version.
pub const GLIBC_FLOOR: [u32; 2] = [2, 28];
/// The oldest macOS on Intel and on Apple silicon. These are the defaults of Godot's export presets.
pub const MACOS_FLOORS: [[u32; 2]; 2] = [[10, 12], [11, 0]];
const ENTRY_SYMBOL: &str = "audio_propagation_init";
/// How the names of the DLLs begin that Windows 10 has by itself.
const WINDOWS_LIBRARIES: [&str; 7] = ["api-ms-win-", "kernel32", "ntdll", "bcrypt", "advapi32", "userenv", "ws2_32"];

/// Checks the library at a path in the addon's `bin/`, whose folder names its platform.
pub fn check(path: &str, bytes: &[u8]) -> Result<()> {
    let format = match path.rsplit('.').next() {
        Some("dll") => BinaryFormat::Pe,
        Some("dylib") => BinaryFormat::MachO,
        _ => BinaryFormat::Elf,
    };
    for slice in slices_of(bytes)? {
        let file = File::parse(slice).context("it is not a library")?;
        let arch = architecture_of(&file)?;
        let is_in_place = file.format() == format && (format == BinaryFormat::MachO || path.contains(arch));
        ensure!(is_in_place, "it is in the format {:?} for {arch}, which is another platform's", file.format());
        match &file {
            File::Elf64(library) => check_elf(library, slice)?,
            File::MachO64(library) => check_mach_o(library, slice).with_context(|| format!("in its {arch} slice"))?,
            _ => check_dll(&file)?,
        }
        let is_entry = |name: &[u8]| name.strip_prefix(b"_").unwrap_or(name) == ENTRY_SYMBOL.as_bytes();
        ensure!(file.exports()?.iter().any(|export| is_entry(export.name())), "it does not export {ENTRY_SYMBOL}");
    }
    Ok(())
}

/// The architectures that a library has code for, as Rust names them.
pub fn architectures(bytes: &[u8]) -> Result<Vec<&'static str>> {
    slices_of(bytes)?.into_iter().map(|slice| architecture_of(&File::parse(slice)?)).collect()
}

fn slices_of(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    match MachOFatFile32::parse(bytes) {
        Ok(universal) => universal.arches().iter().map(|arch| Ok(arch.data(bytes)?)).collect(),
        Err(_) => Ok(vec![bytes]),
    }
}

fn architecture_of(file: &File) -> Result<&'static str> {
    match file.architecture() {
        Architecture::X86_64 => Ok("x86_64"),
        Architecture::Aarch64 => Ok("aarch64"),
        other => bail!("it is for {other:?}"),
    }
}

/// It must be stripped, and need no glibc newer than [`GLIBC_FLOOR`].
fn check_elf(library: &ElfFile64, bytes: &[u8]) -> Result<()> {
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

/// It must need nothing that players would have to install.
fn check_dll(library: &File) -> Result<()> {
    for import in library.imports()? {
        let name = String::from_utf8_lossy(import.library()).to_lowercase();
        ensure!(
            WINDOWS_LIBRARIES.iter().any(|start| name.starts_with(start)),
            "it needs {name}, which Windows may lack"
        );
    }
    Ok(())
}

/// It must load from anywhere, need only the system's libraries, run on [`MACOS_FLOORS`] and be signed.
fn check_mach_o(library: &MachOFile64<Endianness>, bytes: &[u8]) -> Result<()> {
    let (endian, mut commands) = (library.endian(), library.macho_load_commands()?);
    let (mut oldest, mut is_signed) = (None, false);
    while let Some(command) = commands.next()? {
        let name_of = |it: &macho::DylibCommand<_>| command.string(endian, it.dylib.name).map(String::from_utf8_lossy);
        match command.variant()? {
            LoadCommandVariant::IdDylib(own) => {
                ensure!(name_of(own)?.starts_with("@rpath/"), "its install name is {}", name_of(own)?);
            }
            LoadCommandVariant::Dylib(needed) => {
                let name = name_of(needed)?;
                ensure!(name.starts_with("/usr/lib/") || name.starts_with("/System/"), "it needs {name}");
            }
            LoadCommandVariant::Symtab(table) => {
                ensure!(table.stroff.get(endian) % 8 == 0, "its symbols' names are misaligned, which macOS 27 refuses");
            }
            LoadCommandVariant::BuildVersion(version) => oldest = Some(version.minos.get(endian)),
            LoadCommandVariant::VersionMin(version) => oldest = Some(version.version.get(endian)),
            LoadCommandVariant::LinkeditData(data) if command.cmd() == macho::LC_CODE_SIGNATURE => {
                is_signed = signature::covers(bytes, data.dataoff.get(endian) as usize).is_some();
            }
            _ => {}
        }
    }
    let oldest =
        oldest.map(|version| [version >> 16, (version >> 8) & 0xff]).context("it names no version of macOS")?;
    let floor = MACOS_FLOORS[usize::from(library.architecture() == Architecture::Aarch64)];
    ensure!(oldest <= floor, "it needs macOS {}.{}, and the floor is {}.{}", oldest[0], oldest[1], floor[0], floor[1]);
    ensure!(is_signed, "it has no signature that matches its code");
    Ok(())
}
