//! Puts the SOFA file that `hrtf_path` names into an exported game. Godot exports only resources by itself.

use godot::classes::{EditorExportPlugin, FileAccess, IEditorExportPlugin};
use godot::prelude::*;

use crate::manager::hrtf_path_from_project;

/// Adds the project's head to an export.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
pub(super) struct PropagationExportPlugin {
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for PropagationExportPlugin {
    fn get_name(&self) -> GString {
        "AudioPropagation".into()
    }

    fn export_begin(&mut self, _: PackedStringArray, _: bool, _: GString, _: u32) {
        let path = hrtf_path_from_project();
        if path.begins_with("res://") && FileAccess::file_exists(&path) {
            self.base_mut().add_file(&path, &FileAccess::get_file_as_bytes(&path), false);
        }
    }

    // gdext requires these three, which Godot calls only for a plugin that changes resources or scenes.

    fn customize_resource(&mut self, _: Gd<Resource>, _: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _: Gd<Node>, _: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}
