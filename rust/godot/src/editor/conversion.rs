//! Turns `AudioStreamPlayer3D` nodes into `PropagatedSound3D` nodes, and back.

use godot::classes::control::SizeFlags;
use godot::classes::editor_toaster::Severity;
use godot::classes::object::ConnectFlags;
use godot::classes::{
    ClassDb, ConfirmationDialog, EditorInterface, EditorUndoRedoManager, Label, TextEdit, VBoxContainer,
};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::script_lines::lines_that_need;
use super::{edited_scene, scaled, selected_nodes};
use crate::nodes::PLAYER_OPTIONS;
use crate::relay::Connection;

pub(super) const PLAYER: &str = "AudioStreamPlayer3D";
pub(super) const SOUND: &str = "PropagatedSound3D";

/// An exported property that holds a node, or an array with it.
struct Reference {
    holder: Gd<Node>,
    property: StringName,
    /// The property's hint string, which ends with the class that it is declared as.
    hint: String,
}

/// A conversion that waits for the user to read the lines that it will break.
pub(super) struct PendingConversion {
    dialog: Gd<ConfirmationDialog>,
    _confirmed: Connection,
}

impl Drop for PendingConversion {
    fn drop(&mut self) {
        if self.dialog.is_instance_valid() {
            self.dialog.queue_free();
        }
    }
}

/// Converts the selected nodes of one class. If that may break scripts, it asks first, in a dialog that stays for as
/// long as the result is kept.
pub(super) fn convert_selection(from: &'static str, to: &'static str) -> Option<PendingConversion> {
    let scene = edited_scene()?;
    let (mut nodes, references) = (selected_nodes(), references_in(&scene));
    nodes.retain(|node| node.is_class(from));
    nodes.retain(|node| {
        let reason = reason_to_refuse(node, &scene, &references, from, to);
        reason
            .inspect(|it| say(&format!("\"{}\" was not converted. {it}", node.get_name()), Severity::WARNING))
            .is_none()
    });
    let lines = if nodes.is_empty() { Vec::new() } else { lines_that_need(from, &nodes, &scene) };
    if lines.is_empty() {
        convert(&nodes, to);
        return None;
    }
    let mut dialog = breakage_dialog(&lines, from, to);
    let confirmed = Connection::bare(&mut dialog, "confirmed", move || convert(&nodes, to));
    EditorInterface::singleton().popup_dialog_centered(&dialog);
    Some(PendingConversion { dialog, _confirmed: confirmed })
}

fn breakage_dialog(lines: &[String], from: &str, to: &str) -> Gd<ConfirmationDialog> {
    let (mut dialog, mut rows) = (ConfirmationDialog::new_alloc(), VBoxContainer::new_alloc());
    let (mut advice, mut list) = (Label::new_alloc(), TextEdit::new_alloc());
    dialog.set_title(&format!("Convert to {to}"));
    dialog.set_ok_button_text("Convert Anyway");
    advice.set_text(&format!(
        "These lines expect the class {from}. Where they get a converted node, a type hint or a cast will fail,\nand an \
        \"is\" test will be false without any error. Change them to {to} or Node3D."
    ));
    list.set_name("Lines");
    list.set_text(&lines.join("\n"));
    list.set_editable(false);
    list.set_custom_minimum_size(Vector2::new(scaled(760.0), scaled(240.0)));
    list.set_v_size_flags(SizeFlags::EXPAND_FILL);
    rows.add_child(&advice);
    rows.add_child(&list);
    dialog.add_child(&rows);
    dialog
}

/// Converts nodes in one step that can be undone.
fn convert(nodes: &[Gd<Node>], to: &str) {
    let editor = EditorInterface::singleton();
    let Some((scene, mut history)) = edited_scene().zip(editor.get_editor_undo_redo()) else { return };
    let nodes = nodes.iter().filter(|node| node.is_instance_valid() && node.is_inside_tree());
    let pairs: Vec<_> = nodes.filter_map(|old| Some([old.clone(), copy_as(old, to)?])).collect();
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
    references_in(&scene).into_iter().for_each(|reference| reference.redirect(&pairs, &mut history));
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
    carry_options(old, &mut new);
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

/// Moves the options between a player's metadata and a `PropagatedSound3D`'s properties, and keeps the sound's tone.
fn carry_options(old: &Node, new: &mut Node) {
    let is_from_player = new.is_class(SOUND);
    for option in &PLAYER_OPTIONS {
        if is_from_player {
            new.set(option.name, &option.of(old));
            new.remove_meta(option.name);
        } else if old.get(option.name) != (option.default)() {
            new.set_meta(option.name, &old.get(option.name));
        }
    }
    if is_from_player {
        new.set("use_distance_filter", &true.to_variant());
    }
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
