//! Works out which top-level modules a path leads to.

use std::collections::BTreeSet;

use super::parse::{Crate, Reference, ReferenceKind, Segments};

impl Crate {
    /// The top-level modules that a path depends on. An item that is declared in the crate root stands for every
    /// module that it uses, so that a cycle cannot hide by passing through the root.
    pub fn modules_used_by(&self, reference: &Reference) -> BTreeSet<String> {
        let (mut modules, mut root_items) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = vec![reference];
        while let Some(reference) = pending.pop() {
            let Some(name) = self.target(reference) else { continue };
            if self.modules.contains_key(std::slice::from_ref(&name)) {
                modules.insert(name);
            } else if root_items.insert(name.clone()) {
                let is_in_item = |other: &&Reference| other.module.is_empty() && other.item.as_ref() == Some(&name);
                pending.extend(self.references.iter().filter(is_in_item));
            }
        }
        modules
    }

    /// Whether a path asks the crate root for a name that was not found there, such as one that a macro declares.
    pub fn is_untraceable(&self, reference: &Reference) -> bool {
        let Reference { path, module, .. } = reference;
        let keywords = path.iter().take_while(|it| *it == "crate" || *it == "super").count();
        let Some(name) = path.get(keywords).filter(|_| keywords > 0) else { return false };
        let resolve = |length: usize| Resolver::new(self).path(module, &path[..length]);
        resolve(keywords).is_some_and(|at| at.is_empty())
            && resolve(keywords + 1).is_none()
            && !self.modules[&Vec::new()].names.contains_key(name)
            && !self.macros.contains_key(name)
    }

    /// The first top-level module or root item that a path reaches outside its own top-level module.
    fn target(&self, reference: &Reference) -> Option<String> {
        let Reference { path, module, kind, .. } = reference;
        let is_foreign = |target: &String| Some(target) != module.first();
        if *kind != ReferenceKind::Other
            && let Some(name) = path.last().filter(|_| path.len() == 1 || path.len() == 2 && path[0] == "crate")
            && let Some(homes) = self.macros.get(name).filter(|_| *kind == ReferenceKind::Macro || path.len() == 2)
        {
            // `#[macro_use]` and `#[macro_export]` make a macro usable without the name of its module.
            let homes: Vec<_> = homes.iter().map(|home| home.first().unwrap_or(name)).collect();
            return homes.iter().all(|home| is_foreign(home)).then(|| homes[0].clone());
        }
        let prefixes = (1..=path.len()).map_while(|length| Resolver::new(self).path(module, &path[..length]));
        // Outside a `use`, a single name cannot be a module. It is a variable that has the same name as one.
        let is_variable =
            |found: &Segments| path.len() == 1 && *kind != ReferenceKind::Use && self.modules.contains_key(found);
        prefixes.filter(|found| !is_variable(found)).filter_map(|found| found.into_iter().next()).find(is_foreign)
    }
}

/// Turns paths into absolute paths. The result is `None` for local variables and for the items of other crates.
struct Resolver<'a> {
    parsed: &'a Crate,
    /// The absolute paths that are being looked up, since globs may import each other.
    in_progress: Vec<Segments>,
}

impl<'a> Resolver<'a> {
    fn new(parsed: &'a Crate) -> Self {
        Self { parsed, in_progress: Vec::new() }
    }

    fn path(&mut self, scope: &[String], path: &[String]) -> Option<Segments> {
        let mut at = scope.to_vec();
        for segment in path {
            match segment.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                "self" => {}
                _ if self.parsed.modules.contains_key(&at) => at = self.name(&at, segment, scope)?,
                _ => break,
            }
        }
        Some(at)
    }

    /// Looks up a name in a module, as far as it is visible from the module `viewer`.
    fn name(&mut self, module: &[String], name: &str, viewer: &[String]) -> Option<Segments> {
        let absolute = [module, &[name.to_owned()]].concat();
        if self.in_progress.contains(&absolute) {
            return None;
        }
        self.in_progress.push(absolute.clone());
        let contents = self.parsed.modules.get(module);
        let is_visible = |is_private: bool| !is_private || viewer.starts_with(module);
        let found = match contents.and_then(|contents| contents.names.get(name)) {
            Some(entry) if !is_visible(entry.is_private) => None,
            // Only the root's imports and aliases of the root need following. Any other counts as its module's import.
            Some(entry) => match &entry.imported_from {
                Some(path) if module.is_empty() || path.iter().all(|it| it == "crate" || it == "super") => {
                    self.path(module, path)
                }
                _ => Some(absolute),
            },
            None => {
                let globs = contents.into_iter().flat_map(|contents| &contents.globs);
                globs.filter(|glob| is_visible(glob.is_private)).find_map(|glob| {
                    let source = self.path(module, &glob.path)?;
                    self.name(&source, name, module)
                })
            }
        };
        self.in_progress.pop();
        found
    }
}
