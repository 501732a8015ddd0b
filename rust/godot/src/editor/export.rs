//! Adds the project's head to an exported game, and keeps a game running on a platform that has no library.

use godot::classes::editor_export_platform::ExportMessageType;
use godot::classes::file_access::ModeFlags;
use godot::classes::{
    ConfigFile, EditorExportPlatform, EditorExportPlugin, FileAccess, IEditorExportPlugin, ProjectSettings,
};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use crate::manager::hrtf_path_from_project;
use crate::solids::family_of;

const FOLDER: &str = "res://addons/audio_propagation";
const MANIFEST: &str = "res://addons/audio_propagation/audio_propagation.gdextension";
const MANAGER_SCENE: &str = "res://addons/audio_propagation/propagation_manager.tscn";
/// This takes the place of the manager, whose class the game will not have.
const PLAIN_NODE: &str = "[gd_scene format=3]\n[node name=\"PropagationManager\" type=\"Node\"]\n";

fn is_the_addon_s(resource: &Gd<Resource>) -> bool {
    resource.get_class().begins_with("Propagation")
}

/// Empties the properties that hold one of the addon's resources, since Godot refuses a whole scene for a resource of
/// an unknown class. Returns whether there were any.
fn clear_resources(mut node: Gd<Node>) -> bool {
    let is_saved = |it: &VarDictionary| {
        it.get_or_nil("usage").try_to().is_ok_and(|usage: PropertyUsageFlags| usage.is_set(PropertyUsageFlags::STORAGE))
    };
    let properties = node.get_property_list();
    let saved = properties.iter_shared().filter(is_saved);
    let mut held: Vec<_> = saved.map(|it| StringName::from(&it.get_or_nil("name").stringify())).collect();
    held.retain(|name| node.get(name).try_to().is_ok_and(|resource| is_the_addon_s(&resource)));
    held.iter().for_each(|name| node.set(name, &Variant::nil()));
    !held.is_empty()
}

/// Whether the addon has a library for an export with these feature tags.
fn has_library(features: &PackedStringArray) -> bool {
    let mut manifest = ConfigFile::new_gd();
    manifest.load(MANIFEST);
    manifest.get_section_keys("libraries").as_slice().iter().any(|tags| {
        let path = manifest.get_value("libraries", tags).stringify();
        let path = if path.is_relative_path() { GString::from(FOLDER).path_join(&path) } else { path };
        tags.split(".").as_slice().iter().all(|tag| features.contains(tag)) && FileAccess::file_exists(&path)
    })
}

/// While one exists, the project's list of extensions lacks the addon. Godot exports that list as it is on disk, and a
/// game logs errors for an extension that it cannot load. If the editor dies meanwhile, its next scan repairs the list.
struct Unlisted {
    path: GString,
    before: GString,
}

impl Unlisted {
    fn new() -> Self {
        let is_hidden =
            ProjectSettings::singleton().get_setting("application/config/use_hidden_project_data_directory");
        let path =
            if is_hidden.booleanize() { "res://.godot/extension_list.cfg" } else { "res://godot/extension_list.cfg" };
        let unlisted = Self { path: path.into(), before: FileAccess::get_file_as_string(path) };
        unlisted.write(&unlisted.before.replace(&format!("{MANIFEST}\n"), ""));
        unlisted
    }

    fn write(&self, list: &GString) {
        if let Some(mut file) = FileAccess::open(&self.path, ModeFlags::WRITE) {
            file.store_string(list);
        }
    }
}

impl Drop for Unlisted {
    fn drop(&mut self) {
        self.write(&self.before);
    }
}

/// Adds the project's head to an export, or leaves the addon out of it.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
pub(super) struct PropagationExportPlugin {
    /// `Some` while an export that has no library is under way.
    left_out: Option<Unlisted>,
    base: Base<EditorExportPlugin>,
}

impl PropagationExportPlugin {
    fn warn_of_missing_library(&self, features: &PackedStringArray) {
        const PROCESSORS: [&str; 8] = ["x86_64", "x86_32", "arm64", "arm32", "rv64", "ppc64", "loongarch64", "wasm32"];
        let Some(mut platform) = self.base().get_export_platform() else { return };
        let processors: Vec<_> = PROCESSORS.into_iter().filter(|&tag| features.contains(tag)).collect();
        let message = format!(
            "There is no library for {} ({}), so the addon is left out of this game. Its AudioStreamPlayer3D nodes will \
            play as plain Godot audio. The addon's own nodes will be missing, and scripts that use its classes or \
            PropagationManager will fail.",
            platform.get_os_name(),
            processors.join(", "),
        );
        platform.add_message(ExportMessageType::WARNING, "Audio Propagation", &message);
    }
}

#[godot_api]
impl IEditorExportPlugin for PropagationExportPlugin {
    fn get_name(&self) -> GString {
        "AudioPropagation".into()
    }

    fn export_begin(&mut self, features: PackedStringArray, _: bool, _: GString, _: u32) {
        self.export_end();
        self.left_out = (!has_library(&features)).then(Unlisted::new);
        // Godot exports only resources by itself, and a SOFA file is not one.
        let path = hrtf_path_from_project();
        if self.left_out.is_some() {
            self.warn_of_missing_library(&features);
        } else if path.begins_with("res://") && FileAccess::file_exists(&path) {
            self.base_mut().add_file(&path, &FileAccess::get_file_as_bytes(&path), false);
        }
    }

    fn export_end(&mut self) {
        self.left_out = None;
    }

    fn export_file(&mut self, path: GString, _: GString, _: PackedStringArray) {
        if self.left_out.is_some() && path == MANAGER_SCENE {
            self.base_mut().add_file(&path, &PLAIN_NODE.as_bytes().into(), false);
        }
        if self.left_out.is_some() && (path == MANAGER_SCENE || path == MANIFEST) {
            self.base_mut().skip();
        }
    }

    fn begin_customize_resources(&self, _: Option<Gd<EditorExportPlatform>>, _: PackedStringArray) -> bool {
        self.left_out.is_some()
    }

    fn begin_customize_scenes(&self, _: Option<Gd<EditorExportPlatform>>, _: PackedStringArray) -> bool {
        self.left_out.is_some()
    }

    fn customize_resource(&mut self, resource: Gd<Resource>, _: GString) -> Option<Gd<Resource>> {
        is_the_addon_s(&resource).then(Resource::new_gd)
    }

    fn customize_scene(&mut self, scene: Gd<Node>, _: GString) -> Option<Gd<Node>> {
        let cleared = family_of(&scene, |_| true).into_iter().map(clear_resources).filter(|&cleared| cleared).count();
        (cleared > 0).then_some(scene)
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}
