//! Turns `AudioStreamPlayer3D` nodes into `PropagatedSound3D` nodes, and back.

use godot::classes::editor_toaster::Severity;
use godot::classes::object::ConnectFlags;
use godot::classes::{ClassDb, EditorInterface, EditorUndoRedoManager};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::{edited_scene, selected_nodes};

pub(super) const PLAYER: &str = "AudioStreamPlayer3D";
pub(super) const SOUND: &str = "PropagatedSound3D";

/// An exported property that holds a node, or an array with it.
struct Reference {
    holder: Gd<Node>,
    property: StringName,
    /// The property's hint string, which ends with the class that it is declared as.
    hint: String,
}

/// Converts the selected nodes of one class, in one step that can be undone.
pub(super) fn convert_selection(from: &str, to: &str) {
    let editor = EditorInterface::singleton();
    let Some((scene, mut history)) = edited_scene().zip(editor.get_editor_undo_redo()) else { return };
    let (mut pairs, mut references) = (Vec::new(), references_in(&scene));
    for old in selected_nodes().into_iter().filter(|node| node.is_class(from)) {
        match reason_to_refuse(&old, &scene, &references, from, to) {
            Some(reason) => say(&format!("\"{}\" was not converted. {reason}", old.get_name()), Severity::WARNING),
            None => pairs.extend(copy_as(&old, to).map(|new| [old, new])),
        }
    }
    if pairs.is_empty() {
        return;
    }
    history.create_action_ex(&format!("Convert to {to}")).custom_context(&scene).done();
    for [old, new] in &pairs {
        history.add_do_method(old, "replace_by", vslice![*new, true]);
        history.add_undo_method(new, "replace_by", vslice![*old, true]);
        history.add_do_reference(new);
        history.add_undo_reference(old);
        if let Some(selection) = editor.get_selection() {
            history.add_do_method(&selection, "add_node", vslice![*new]);
            history.add_undo_method(&selection, "add_node", vslice![*old]);
        }
    }
    references.drain(..).for_each(|reference| reference.redirect(&pairs, &mut history));
    history.commit_action();
    say(&format!("Converted {} to {to}.", pairs.len()), Severity::INFO);
}

fn say(message: &str, severity: Severity) {
    if let Some(mut toaster) = EditorInterface::singleton().get_editor_toaster() {
        toaster.push_toast_ex(message).severity(severity).done();
    }
}

/// Why a node cannot be converted without losing something.
fn reason_to_refuse(
    node: &Gd<Node>,
    scene: &Gd<Node>,
    references: &[Reference],
    from: &str,
    to: &str,
) -> Option<String> {
    let holds_as_old = |reference: &&Reference| reference.hint.ends_with(from) && reference.held().contains(node);
    if node == scene {
        Some("It is the scene's root. Use Change Type on it.".to_owned())
    } else if node.get_owner().as_ref() != Some(scene) || !node.get_scene_file_path().is_empty() {
        Some("It comes from another scene. Open that scene and convert it there.".to_owned())
    } else if node.get_script().is_some_and(|script| script.get_instance_base_type() == from) {
        Some(format!("Its script extends {from}. Have it extend {to}, and convert it again."))
    } else {
        references.iter().find(holds_as_old).map(|Reference { holder, property, .. }| {
            format!(
                "\"{}\" exports {property} as {from}. Declare it as Node3D, and convert it again.",
                holder.get_name()
            )
        })
    }
}

fn stored_properties(node: &Gd<Node>) -> impl Iterator<Item = VarDictionary> + use<> {
    let is_stored = |property: &VarDictionary| {
        property
            .get_or_nil("usage")
            .try_to::<PropertyUsageFlags>()
            .is_ok_and(|usage| usage.is_set(PropertyUsageFlags::STORAGE))
    };
    node.get_property_list().iter_shared().filter(is_stored).collect::<Vec<_>>().into_iter()
}

fn name_of(property: &VarDictionary) -> StringName {
    property.get_or_nil("name").try_to_relaxed().unwrap_or_default()
}

/// Copies a node's properties and outgoing connections to a new node of another class. `replace_by` later moves its
/// children, its groups and its incoming connections.
fn copy_as(old: &Gd<Node>, class: &str) -> Option<Gd<Node>> {
    let mut new = ClassDb::singleton().instantiate(class).try_to::<Gd<Node>>().ok()?;
    new.set_name(&GString::from(&old.get_name()));
    stored_properties(old).map(|property| name_of(&property)).for_each(|name| new.set(&name, &old.get(&name)));
    let signals = old.get_signal_list();
    for signal in
        signals.iter_shared().map(|signal| name_of(&signal)).filter(|signal| new.has_signal(signal)).collect::<Vec<_>>()
    {
        for connection in old.get_signal_connection_list(&signal).iter_shared() {
            let flags = connection.get_or_nil("flags").try_to::<ConnectFlags>().ok()?;
            if flags.is_set(ConnectFlags::PERSIST) {
                new.connect_flags(&signal, &connection.get_or_nil("callable").try_to::<Callable>().ok()?, flags);
            }
        }
    }
    Some(new)
}

fn references_in(scene: &Gd<Node>) -> Vec<Reference> {
    let nodes: Vec<_> = scene.find_children("*").iter_shared().chain([scene.clone()]).collect();
    let scripted = nodes.into_iter().filter(|node| node.get_script().is_some());
    let references = scripted.flat_map(|holder| {
        stored_properties(&holder).map(move |property| Reference {
            holder: holder.clone(),
            property: name_of(&property),
            hint: property.get_or_nil("hint_string").to_string(),
        })
    });
    references.filter(|reference| !reference.held().is_empty()).collect()
}

impl Reference {
    fn held(&self) -> Vec<Gd<Node>> {
        let value = self.holder.get(&self.property);
        let items =
            value.try_to::<AnyArray>().map_or_else(|_| vec![value.clone()], |array| array.iter_shared().collect());
        items.iter().filter_map(|item| item.try_to().ok()).collect()
    }

    fn redirect(self, pairs: &[[Gd<Node>; 2]], history: &mut Gd<EditorUndoRedoManager>) {
        let new_for =
            |node: &Variant| pairs.iter().find(|[old, _]| old.to_variant() == *node).map(|[_, new]| new.clone());
        let before = self.holder.get(&self.property);
        let after = if before.get_type() == VariantType::ARRAY {
            let copy = before.call("duplicate", &[]);
            for (index, item) in (0..).zip(before.to::<AnyArray>().iter_shared()) {
                new_for(&item).into_iter().for_each(|new| drop(copy.call("set", vslice![index, new])));
            }
            copy
        } else {
            new_for(&before).map_or(before.clone(), |new| new.to_variant())
        };
        if after != before {
            let holder = new_for(&self.holder.to_variant()).unwrap_or_else(|| self.holder.clone());
            history.add_do_property(&holder, &self.property, &after);
            history.add_undo_property(&self.holder, &self.property, &before);
        }
    }
}
