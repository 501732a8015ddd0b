//! Tests that imports go one way in every crate of the workspace, and that no crate declares a type name twice.
//!
//! Only imports between a crate's top-level modules are checked. The crate root may also fix their order, with a
//! paragraph of its module doc that reads `Layers: a < b < c`. A module may then import only from those to its left.

mod parse;
mod resolve;
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use parse::{Crate, Reference};

/// An import between two top-level modules.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Import {
    from: String,
    to: String,
}

/// Each import, with the first place where it occurs.
type Imports<'a> = BTreeMap<Import, &'a Reference>;

/// Returns one line for each fault in the crate whose root is the file `root`. File names are relative to `folder`.
fn faults(folder: &Path, root: &Path) -> Result<Vec<String>> {
    let parsed = Crate::read(folder, root)?;
    let (mut imports, mut faults) = (Imports::new(), Vec::new());
    for reference in &parsed.references {
        let Some(from) = reference.module.first() else { continue };
        // An import that cannot be traced could hide a cycle, so it fails too.
        if parsed.is_untraceable(reference) {
            let (file, path) = (&reference.file, reference.path.join("::"));
            faults.push(format!("{file}: cannot tell which module `{path}` is from; import it from that module"));
        }
        for to in parsed.modules_used_by(reference).into_iter().filter(|to| to != from) {
            imports.entry(Import { from: from.clone(), to }).or_insert(reference);
        }
    }
    faults.extend(cycles(&imports));
    faults.extend(layer_faults(&parsed, &imports, root));
    for (name, files) in parsed.types.iter().filter(|(_, files)| files.len() > 1) {
        faults.push(format!("the type `{name}` is declared more than once: {}", files.join(", ")));
    }
    Ok(faults)
}

fn describe(Import { from, to }: &Import, reference: &Reference) -> String {
    format!("{}: `{from}` imports `{to}` ({})", reference.file, reference.path.join("::"))
}

/// Lists every import that is part of a cycle.
fn cycles(imports: &Imports) -> Vec<String> {
    let graph = DiGraphMap::<&str, ()>::from_edges(imports.keys().map(|it| (it.from.as_str(), it.to.as_str())));
    let mut faults = Vec::new();
    for mut members in tarjan_scc(&graph) {
        members.sort_unstable();
        for (import, reference) in imports {
            if members.contains(&import.from.as_str()) && members.contains(&import.to.as_str()) {
                faults.push(format!("{}, in a cycle of {}", describe(import, reference), members.join(", ")));
            }
        }
    }
    faults
}

fn layer_faults(parsed: &Crate, imports: &Imports, root: &Path) -> Vec<String> {
    let Some(layers) = &parsed.layers else { return Vec::new() };
    let (root, mut faults) = (root.display(), Vec::new());
    let rank = |name: &String| layers.iter().position(|layer| layer == name);
    let modules: BTreeSet<_> = parsed.modules.keys().filter_map(|path| path.first()).collect();
    for module in modules.iter().filter(|module| rank(module).is_none()) {
        faults.push(format!("{root}: the module `{module}` is missing from the list of layers"));
    }
    for layer in layers.iter().filter(|layer| !modules.contains(layer)) {
        faults.push(format!("{root}: the layer `{layer}` is not a module"));
    }
    for (import, reference) in imports {
        if rank(&import.from).zip(rank(&import.to)).is_some_and(|(from, to)| to > from) {
            faults.push(format!("{}, which is a later layer", describe(import, reference)));
        }
    }
    faults
}
