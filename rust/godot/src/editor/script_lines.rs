//! Finds the lines of a project's scripts that depend on a node's class, and so break when the node is converted.

use godot::classes::{DirAccess, FileAccess};
use godot::prelude::*;

/// The addon's own scripts are left out.
const OWN_FOLDER: &str = "res://addons/audio_propagation";
/// A class's name in a string is a type only on a line that calls one of these.
const CLASS_METHODS: [&str; 6] = ["is_class", "get_class", "find_children", "IsClass", "GetClass", "FindChildren"];

/// Each line that treats one of these nodes as a `class`, or may do, as "path:number: text".
pub(super) fn lines_that_need(class: &str, nodes: &[Gd<Node>], scene: &Gd<Node>) -> Vec<String> {
    let names: Vec<_> = nodes.iter().map(|node| node.get_name().to_string()).collect();
    let mut scripts = Vec::new();
    collect_scripts("res://".into(), &mut scripts);
    let all_nodes = scene.find_children("*");
    let attached = all_nodes.iter_shared().chain([scene.clone()]).filter_map(|node| node.get_script());
    scripts.extend(attached.filter(|script| script.is_built_in()).map(|it| (it.get_path(), it.get_source_code())));
    let mut lines = Vec::new();
    for (path, source) in scripts {
        let source = source.to_string();
        let found = (1..).zip(source.lines()).filter(|(_, line)| needs(line, class, &names));
        lines.extend(found.map(|(number, line)| format!("{path}:{number}: {}", line.trim())));
    }
    lines
}

/// Adds the path and the source of each script in a folder and those under it.
fn collect_scripts(folder: GString, scripts: &mut Vec<(GString, GString)>) {
    if folder == OWN_FOLDER || FileAccess::file_exists(&folder.path_join(".gdignore")) {
        return;
    }
    for file in
        DirAccess::get_files_at(&folder).as_slice().iter().filter(|it| it.ends_with(".gd") || it.ends_with(".cs"))
    {
        scripts.push((folder.path_join(file), FileAccess::get_file_as_string(&folder.path_join(file))));
    }
    for child in DirAccess::get_directories_at(&folder).as_slice() {
        collect_scripts(folder.path_join(child), scripts);
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Whether a line uses the class as a type, for a value that may be a node with one of these names.
fn needs(line: &str, class: &str, names: &[String]) -> bool {
    let outside_strings = |at: &usize| line[..*at].matches('"').count().is_multiple_of(2);
    let comments = line.match_indices('#').chain(line.match_indices("//")).map(|(at, _)| at);
    let code = line[..comments.filter(outside_strings).min().unwrap_or(line.len())].trim();
    // Convert refuses a node whose own script, or whose exported reference, has the old class.
    let is_checked_elsewhere = code.starts_with("@export") || code.split_whitespace().any(|word| word == "extends");
    let makes_one = code.contains(&format!("{class}.new(")) || code.contains(&format!("new {class}"));
    let is_type = |(at, _): (usize, &str)| {
        let (before, after) = (&code[..at], &code[at + class.len()..]);
        let is_in_string = !before.matches('"').count().is_multiple_of(2);
        !before.ends_with(|it| is_word(it) || "$%/".contains(it))
            && !after.starts_with(|it| is_word(it) || it == '.')
            && (!is_in_string || CLASS_METHODS.iter().any(|method| code.contains(method)))
    };
    let paths = node_paths(code);
    let names_one = |path: &&str| names.iter().any(|name| path.rsplit(['/', '%']).next() == Some(name));
    !is_checked_elsewhere
        && !makes_one
        && code.match_indices(class).any(is_type)
        && (paths.is_empty() || paths.iter().any(names_one))
}

/// The node paths that a line fetches a node by, as in `$Door/Creak`, `%Creak` or `get_node("Creak")`.
fn node_paths(code: &str) -> Vec<&str> {
    let starts = ["$", "= %", "get_node(", "get_node_or_null("].into_iter();
    let rests =
        starts.flat_map(|start| code.match_indices(start).map(move |(at, _)| (start, &code[at + start.len()..])));
    let paths = rests.filter_map(|(start, rest)| match rest.trim_start_matches('^').strip_prefix('"') {
        Some(quoted) => {
            quoted.split_once('"').filter(|(_, after)| !after.trim_start().starts_with(['%', '+'])).map(|it| it.0)
        }
        None if start.ends_with('(') => None,
        None => rest.split(|it| !is_word(it) && it != '/' && it != '%').next(),
    });
    // A path that goes on to a parent or a child may end anywhere.
    paths
        .filter(|_| !code.contains(".get_") || code.matches("get_").count() == 1 && code.contains("get_node"))
        .collect()
}
