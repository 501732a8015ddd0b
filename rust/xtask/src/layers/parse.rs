//! Parses a crate into its modules, the names that each has in scope, and every path that its code mentions.

use std::collections::BTreeMap;
use std::mem::replace;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ExprLit, Ident, Item, ItemMod, Lit, UseTree, Visibility};

/// The segments of a path. An absolute path leaves out `crate`, so that of the crate root is empty.
pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Crate {
    /// Keyed by absolute path.
    pub modules: BTreeMap<Segments, Module>,
    pub references: Vec<Reference>,
    /// The files that declare each type name.
    pub types: BTreeMap<String, Vec<String>>,
    /// The modules that define each `macro_rules!` name.
    pub macros: BTreeMap<String, Vec<Segments>>,
    /// The list in the root's `Layers:` paragraph, if it has one.
    pub layers: Option<Vec<String>>,
}

#[derive(Default)]
pub struct Module {
    /// What it declares or imports by name.
    pub names: BTreeMap<String, Name>,
    pub globs: Vec<Glob>,
}

pub struct Name {
    /// The path in the `use`, or `None` if the module declares the item itself.
    pub imported_from: Option<Segments>,
    pub is_private: bool,
}

/// A `use path::*`.
pub struct Glob {
    pub path: Segments,
    pub is_private: bool,
}

/// A path, as it is written in the code.
pub struct Reference {
    pub path: Segments,
    pub kind: ReferenceKind,
    pub file: String,
    pub module: Segments,
    /// The name of the item that it occurs in. An `impl` block goes by the name of its type.
    pub item: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReferenceKind {
    Use,
    Macro,
    Other,
}

impl Crate {
    /// Reads the file `root`, which is relative to `folder`, and the files of all its modules, whatever their `cfg`.
    pub fn read(folder: &Path, root: &Path) -> Result<Self> {
        let mut parsed = Self::default();
        let mut pending = vec![SourceFile { path: root.to_owned(), module: Vec::new(), children: parent_of(root) }];
        while let Some(source) = pending.pop() {
            let file = source.path.display().to_string().replace('\\', "/");
            let text = std::fs::read_to_string(folder.join(&source.path));
            let text = text.with_context(|| format!("cannot read {file}"))?;
            let syntax = syn::parse_file(&text).with_context(|| format!("cannot parse {file}"))?;
            if source.module.is_empty() {
                parsed.layers = layers(&syntax.attrs);
            }
            parsed.modules.entry(source.module.clone()).or_default();
            Collector { parsed: &mut parsed, pending: &mut pending, folder, file, source, item: None }
                .visit_file(&syntax);
        }
        Ok(parsed)
    }
}

struct SourceFile {
    path: PathBuf,
    module: Segments,
    /// The folder that holds the files of its submodules.
    children: PathBuf,
}

fn parent_of(file: &Path) -> PathBuf {
    file.parent().unwrap_or(file).to_owned()
}

/// The texts of the attributes of the form `#[name = "text"]`.
fn texts(attributes: &[Attribute], name: &str) -> impl Iterator<Item = String> {
    let named = attributes.iter().filter(move |attribute| attribute.path().is_ident(name));
    named.filter_map(|attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    })
}

fn layers(attributes: &[Attribute]) -> Option<Vec<String>> {
    let doc = texts(attributes, "doc").collect::<Vec<_>>().join("\n");
    let lines = doc.lines().map(str::trim).skip_while(|line| !line.starts_with("Layers:"));
    let paragraph = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
    let list = paragraph.strip_prefix("Layers:")?.split('<');
    Some(list.map(|layer| layer.trim_matches([' ', '.', '`']).to_owned()).collect())
}

fn text_of(name: &Ident) -> String {
    name.unraw().to_string()
}

fn segments_of(path: &syn::Path) -> Segments {
    path.segments.iter().map(|segment| text_of(&segment.ident)).collect()
}

/// Adds the contents of one file to a [`Crate`].
struct Collector<'a> {
    parsed: &'a mut Crate,
    pending: &'a mut Vec<SourceFile>,
    folder: &'a Path,
    file: String,
    /// Its module and folder change while an inline module is visited.
    source: SourceFile,
    /// The module-level item that is being visited.
    item: Option<String>,
}

impl Collector<'_> {
    fn module(&mut self) -> &mut Module {
        self.parsed.modules.entry(self.source.module.clone()).or_default()
    }

    fn refer(&mut self, path: Segments, kind: ReferenceKind) {
        let (file, module, item) = (self.file.clone(), self.source.module.clone(), self.item.clone());
        self.parsed.references.push(Reference { path, kind, file, module, item });
    }

    fn declare(&mut self, name: &Ident, is_private: bool) {
        if self.item.is_none() {
            self.module().names.insert(text_of(name), Name { imported_from: None, is_private });
        }
    }

    fn declare_type(&mut self, name: &Ident) {
        self.parsed.types.entry(text_of(name)).or_default().push(self.file.clone());
    }

    fn import(&mut self, mut path: Segments, tree: &UseTree, is_private: bool) {
        let (last, alias) = match tree {
            UseTree::Path(next) => {
                path.push(text_of(&next.ident));
                return self.import(path, &next.tree, is_private);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(path.clone(), tree, is_private));
            }
            UseTree::Glob(_) => {
                self.module().globs.push(Glob { path: path.clone(), is_private });
                return self.refer(path, ReferenceKind::Use);
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(text_of(&rename.rename))),
        };
        path.extend((last != "self").then(|| text_of(last)));
        if let Some(name) = alias.or(path.last().cloned()) {
            self.module().names.entry(name).or_insert(Name { imported_from: Some(path.clone()), is_private });
        }
        self.refer(path, ReferenceKind::Use);
    }

    /// Finds the paths and types in the arguments of a macro or attribute, which need not be valid Rust.
    /// Each path starts with `prefix`, which is how the braces of a `use` tree are followed.
    fn scan(&mut self, tokens: TokenStream, prefix: &[String]) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let (mut rest, mut is_member) = (tokens.as_slice(), false);
        while let [token, after @ ..] = rest {
            rest = after;
            match (token, after) {
                (TokenTree::Group(group), _) => self.scan(group.stream(), &[]),
                (TokenTree::Ident(word), [TokenTree::Ident(name), ..])
                    if ["struct", "enum", "trait"].iter().any(|keyword| word == keyword) =>
                {
                    self.declare_type(name);
                    self.declare(name, false);
                }
                (TokenTree::Ident(first), _) if !is_member => rest = self.scan_path(prefix, first, rest),
                _ => {}
            }
            // The second dot of a range is followed by a path, but a single dot is followed by a field or method.
            let previous = (tokens.len() - rest.len()).checked_sub(2).map(|index| &tokens[index]);
            is_member = is_punct(token, '.') && !previous.is_some_and(|token| is_punct(token, '.'));
        }
    }

    /// Records the path that starts with `first`, and returns the tokens that follow it.
    fn scan_path<'t>(&mut self, prefix: &[String], first: &Ident, mut rest: &'t [TokenTree]) -> &'t [TokenTree] {
        let mut path = [prefix, &[text_of(first)]].concat();
        while let [TokenTree::Punct(colon), second, next, after @ ..] = rest
            && colon.as_char() == ':'
            && colon.spacing() == Spacing::Joint
            && is_punct(second, ':')
        {
            match next {
                TokenTree::Ident(name) => path.push(text_of(name)),
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => self.scan(group.stream(), &path),
                _ => break,
            }
            rest = after;
        }
        let is_macro = matches!(rest, [bang, TokenTree::Group(_), ..] if is_punct(bang, '!'));
        self.refer(path, if is_macro { ReferenceKind::Macro } else { ReferenceKind::Other });
        rest
    }
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

fn is_private(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Inherited)
}

impl<'ast> Visit<'ast> for Collector<'_> {
    fn visit_item(&mut self, item: &'ast Item) {
        let type_name = match item {
            Item::Struct(it) => Some((&it.ident, &it.vis)),
            Item::Enum(it) => Some((&it.ident, &it.vis)),
            Item::Union(it) => Some((&it.ident, &it.vis)),
            Item::Trait(it) => Some((&it.ident, &it.vis)),
            Item::Type(it) => Some((&it.ident, &it.vis)),
            _ => None,
        };
        if let Some((name, _)) = type_name {
            self.declare_type(name);
        }
        let declared = match item {
            Item::Fn(it) => Some((&it.sig.ident, &it.vis)),
            Item::Const(it) => Some((&it.ident, &it.vis)),
            Item::Static(it) => Some((&it.ident, &it.vis)),
            _ => type_name,
        };
        if let Some((name, visibility)) = declared {
            self.declare(name, is_private(visibility));
        }
        let name = match item {
            Item::Use(it) => return self.import(Vec::new(), &it.tree, is_private(&it.vis)),
            Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => {
                self.parsed.macros.entry(text_of(name)).or_default().push(self.source.module.clone());
                Some(text_of(name))
            }
            Item::Impl(it) => match &*it.self_ty {
                syn::Type::Path(own) => segments_of(&own.path).pop(),
                _ => Some(String::new()),
            },
            _ => declared.map(|(name, _)| text_of(name)),
        };
        let outer = self.item.clone();
        self.item = outer.clone().or(name);
        visit::visit_item(self, item);
        self.item = outer;
    }

    fn visit_item_mod(&mut self, item: &'ast ItemMod) {
        self.declare(&item.ident, is_private(&item.vis));
        let name = text_of(&item.ident);
        let children = self.source.children.join(&name);
        let module = [self.source.module.clone(), vec![name]].concat();
        if item.content.is_some() {
            let inline = SourceFile { path: self.source.path.clone(), module, children };
            let outer = replace(&mut self.source, inline);
            self.module();
            visit::visit_item_mod(self, item);
            self.source = outer;
        } else if let Some(path) = texts(&item.attrs, "path").next() {
            let path = parent_of(&self.source.path).join(path);
            self.pending.push(SourceFile { children: parent_of(&path), path, module });
        } else {
            let flat = Some(children.with_extension("rs")).filter(|path| self.folder.join(path).exists());
            self.pending.push(SourceFile { path: flat.unwrap_or(children.join("mod.rs")), module, children });
        }
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        if path.leading_colon.is_none() {
            self.refer(segments_of(path), ReferenceKind::Other);
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.refer(segments_of(&call.path), ReferenceKind::Macro);
        self.scan(call.tokens.clone(), &[]);
    }

    fn visit_attribute(&mut self, attribute: &'ast Attribute) {
        if let syn::Meta::List(list) = &attribute.meta {
            self.scan(list.tokens.clone(), &[]);
        }
    }
}
