//! Runs the checks on the workspace, and on small made-up crates to show that each check can fail.

use std::fs;
use std::path::{Path, PathBuf};

use propagation_harness::cargo;
use serde_json::Value;

use super::faults;

#[test]
fn imports_go_one_way_and_type_names_are_unique_in_every_crate() {
    let output = cargo().args(["metadata", "--no-deps", "--offline", "--format-version", "1"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let folder = Path::new(metadata["workspace_root"].as_str().unwrap());
    // Each library, program, integration test and benchmark is a crate.
    let packages = metadata["packages"].as_array().unwrap();
    let targets = packages.iter().flat_map(|package| package["targets"].as_array().unwrap());
    let roots: Vec<_> =
        targets.map(|target| Path::new(target["src_path"].as_str().unwrap()).strip_prefix(folder).unwrap()).collect();
    assert!(["rust/godot/src/lib.rs", "tests/src/main.rs"].iter().all(|root| roots.contains(&Path::new(root))));
    let found: Vec<_> = roots.iter().flat_map(|root| faults(folder, root).unwrap()).collect();
    assert!(found.is_empty(), "{} faults:\n{}", found.len(), found.join("\n"));
}

/// Checks a crate, given as the names and texts of its files.
fn check_files(files: &[(&str, &str)]) -> anyhow::Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    for (name, text) in files {
        let file = folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap())?;
        fs::write(file, text)?;
    }
    faults(folder.path(), &PathBuf::from("lib.rs"))
}

fn check(source: &str) -> Vec<String> {
    check_files(&[("lib.rs", source)]).unwrap()
}

/// Checks a crate in which `high` imports `low`, with more code in the root and in `low`.
fn check_low(root: &str, low: &str) -> Vec<String> {
    check(&format!(
        "{root}
        mod low {{ pub struct Low; {low} }}
        mod high {{
            use crate::low::Low;
            pub struct High;
            pub fn make() {{}}
            pub mod inner {{ pub struct Inner; }}
            pub use inner::*;
            #[macro_export] macro_rules! shout {{ () => {{}} }}
        }}"
    ))
}

#[test]
fn a_cycle_is_reported_with_its_files_and_modules() {
    let files = |c| {
        [
            ("lib.rs", "mod a; mod b; #[path = \"elsewhere.rs\"] mod c; mod d;"),
            ("a.rs", "mod deep;"),
            ("a/deep.rs", "use crate::b;"),
            ("b/mod.rs", "use crate::{c, d};"),
            ("elsewhere.rs", c),
            ("d.rs", ""),
        ]
    };
    assert_eq!(check_files(&files("")).unwrap(), [""; 0]);
    assert_eq!(
        check_files(&files("use crate::a;")).unwrap(),
        [
            "a/deep.rs: `a` imports `b` (crate::b), in a cycle of a, b, c",
            "b/mod.rs: `b` imports `c` (crate::c), in a cycle of a, b, c",
            "elsewhere.rs: `c` imports `a` (crate::a), in a cycle of a, b, c",
        ]
    );
}

#[test]
fn every_way_to_write_an_import_is_seen() {
    for (root, low) in [
        ("", "use crate::{low::Low as Own, high::{self as other}};"),
        ("", "use super::high::*;"),
        ("", "fn f() { use crate::high::High; }"),
        ("", "fn f() { crate::high::make() }"),
        ("", "fn f(_: Vec<super::high::High>) {}"),
        ("", "mod deep { impl super::super::high::High {} }"),
        ("", "#[cfg(test)] mod tests { use crate::high; }"),
        ("", "fn f() { assert!(matches!(x, [crate::high::High])); }"),
        ("", "fn f() { vec![0..crate::high::make()]; }"),
        ("", "macro_rules! m { () => { $crate::high::make() } }"),
        ("", "macro_rules! m { () => { use $crate::{low, high::High}; } }"),
        ("", "#[init(val = crate::high::make())] struct S;"),
        ("", "fn f() { crate::shout!() }"),
        ("", "fn f() { shout!() }"),
        ("", "use crate as root; fn f() { root::high::make() }"),
        ("", "use super::*; fn f() { high::make() }"),
        ("", "use crate::*; mod tests { use super::*; fn f() { high::make() } }"),
        ("pub use high::High;", "use crate::High;"),
        ("pub use high::High;", "use crate::*; fn f(_: High) {}"),
        ("pub use self::high::High as Tall;", "fn f(_: crate::Tall) {}"),
        ("pub use low::*; pub use high::*;", "use crate::High;"),
        ("pub use high::*;", "use crate::Inner;"),
        ("pub use crate::high::inner::*;", "fn f() { dbg!(super::Inner); }"),
        ("fn outer() { helper() } fn helper() { high::make() }", "use crate::outer;"),
        ("struct Job; impl Job { fn run() { high::make() } }", "use crate::Job;"),
    ] {
        let found = check_low(root, low);
        let is_reported = |fault: &String| fault.contains("`low` imports `high`") && fault.contains("cycle");
        assert!(found.len() == 2 && found.iter().any(is_reported), "{root} {low}: {found:?}");
    }
}

#[test]
fn what_only_looks_like_an_import_is_not_one() {
    for (root, low) in [
        ("", "/// See [`crate::high::High`].\nconst TEXT: &str = \"crate::high::High\";"),
        ("", "use other::high::High; fn f() { ::high::make() }"),
        ("", "mod high {} mod deep { use super::high; }"),
        ("", "use super::*; fn f(high: u8) -> u8 { dbg!(high); high }"),
        ("pub use high::make;", "use super::*; fn f() { dbg!(Low.make()); }"),
        ("pub use high::make;", "use super::*; fn make() {} fn f() { make() }"),
        ("pub use high::*; pub use low::*;", "use crate::Low as Own;"),
        ("use glam::Vec3; const LIMIT: u8 = 1; fn main() { high::make() }", "use crate::{LIMIT, Vec3};"),
    ] {
        assert_eq!(check_low(root, low), [""; 0], "{root} {low}");
    }
}

#[test]
fn the_list_of_layers_is_enforced() {
    let with = |list: &str| {
        check(&format!("//! A crate.\n//!\n//! Layers: {list}\n//!\n//! More.\nmod a {{}} mod b {{ use crate::a; }}"))
    };
    assert_eq!(with("a < b"), [""; 0]);
    assert_eq!(with("a <\n//! b"), [""; 0]);
    assert_eq!(with("b\n//! < a"), ["lib.rs: `b` imports `a` (crate::a), which is a later layer"]);
    assert_eq!(with("a"), ["lib.rs: the module `b` is missing from the list of layers"]);
    assert_eq!(with("a < b < c"), ["lib.rs: the layer `c` is not a module"]);
}

#[test]
fn a_type_name_may_be_declared_only_once() {
    let with = |b| check_files(&[("lib.rs", "struct Same; mod b;"), ("b.rs", b)]).unwrap();
    for twice in [
        "struct Same;",
        "enum Same {}",
        "trait Same {}",
        "type Same = u8;",
        "fn f() { struct Same; }",
        "#[cfg(test)] mod tests { struct Same; }",
        "wrap! { pub struct Same; }",
    ] {
        assert_eq!(with(twice), ["the type `Same` is declared more than once: lib.rs, b.rs"], "{twice}");
    }
    assert_eq!(with("trait T { type Same; } impl T for u8 { type Same = u8; } enum E { Same }"), [""; 0]);
}

#[test]
fn code_that_cannot_be_followed_fails() {
    for low in ["use crate::Hidden;", "fn f(_: super::Hidden) {}"] {
        assert!(check_low("declare!(Hidden);", low)[0].contains("cannot tell which module"), "{low}");
    }
    assert!(check_files(&[("lib.rs", "mod missing;")]).is_err());
    assert!(check_files(&[("lib.rs", "fn broken(")]).is_err());
}
