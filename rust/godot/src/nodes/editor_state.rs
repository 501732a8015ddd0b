//! What the editor plugin tells nodes about themselves. It is empty in a game.
//!
//! The plugin is in a higher layer, so it writes here and the nodes read.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use godot::prelude::*;

struct EditorState {
    /// Each node's configuration warnings. They depend on other nodes, so the plugin finds them all at once.
    warnings: BTreeMap<InstanceId, Vec<String>>,
    /// The open progress that the inspector's Try Door slider gives a portal in place of its door's.
    door_overrides: BTreeMap<InstanceId, f64>,
}

fn state() -> MutexGuard<'static, EditorState> {
    static STATE: Mutex<EditorState> =
        Mutex::new(EditorState { warnings: BTreeMap::new(), door_overrides: BTreeMap::new() });
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn warnings_of(node: InstanceId) -> PackedStringArray {
    state().warnings.get(&node).into_iter().flatten().map(GString::from).collect()
}

pub fn set_warnings(warnings: BTreeMap<InstanceId, Vec<String>>) {
    state().warnings = warnings;
}

pub fn door_override(portal: InstanceId) -> Option<f64> {
    state().door_overrides.get(&portal).copied()
}

pub fn set_door_override(portal: InstanceId, progress: Option<f64>) {
    match progress {
        Some(progress) => state().door_overrides.insert(portal, progress),
        None => state().door_overrides.remove(&portal),
    };
}
