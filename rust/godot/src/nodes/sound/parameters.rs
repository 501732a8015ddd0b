//! The `parameters/` properties that some streams add to their player.

use godot::classes::{AudioStream, AudioStreamPlayer};
use godot::prelude::*;
use godot::register::info::{PropertyHintInfo, PropertyInfo};

use crate::streams::Parameters;

pub(super) fn is_parameter(property: &StringName) -> bool {
    property.begins_with("parameters/")
}

/// Calls `read` on a temporary player, since only a player can list a stream's parameters and their defaults.
fn with_scratch_player<T>(
    stream: &Gd<AudioStream>,
    chosen: &Parameters,
    read: impl FnOnce(&AudioStreamPlayer) -> T,
) -> T {
    let mut player = AudioStreamPlayer::new_alloc();
    player.set_stream(stream);
    chosen.iter().for_each(|(name, value)| player.set(name, value));
    let answer = read(&player);
    player.free();
    answer
}

pub(super) fn list(stream: &Gd<AudioStream>, chosen: &Parameters) -> Vec<PropertyInfo> {
    let all = with_scratch_player(stream, chosen, |player| player.get_property_list());
    all.iter_shared().filter_map(|property| describe(&property)).collect()
}

fn describe(property: &VarDictionary) -> Option<PropertyInfo> {
    let property_name = property.get("name")?.try_to_relaxed().ok().filter(is_parameter)?;
    let hint_info = PropertyHintInfo {
        hint: property.get("hint")?.try_to().ok()?,
        hint_string: property.get("hint_string")?.try_to().ok()?,
    };
    let (variant_type, usage) = (property.get("type")?.try_to().ok()?, property.get("usage")?.try_to().ok()?);
    Some(PropertyInfo { variant_type, class_name: StringName::default(), property_name, hint_info, usage })
}

pub(super) fn get(stream: &Gd<AudioStream>, chosen: &Parameters, name: &StringName) -> Variant {
    with_scratch_player(stream, chosen, |player| player.get(name))
}

/// The `parameters/` properties of a `PropagatedSound3D` or an `AudioStreamPlayer3D`.
pub fn parameters_of(node: &Node) -> Parameters {
    let properties = node.get_property_list();
    let names = properties.iter_shared().filter_map(|property| property.get_or_nil("name").try_to_relaxed().ok());
    names.filter(is_parameter).map(|name| (name.clone(), node.get(&name))).collect()
}
