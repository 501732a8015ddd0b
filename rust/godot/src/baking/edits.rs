//! Changes to a scene, which the editor can undo.

use godot::classes::{EditorInterface, EditorUndoRedoManager};
use godot::prelude::*;

use crate::autoload::in_editor;

struct MethodCall<'a> {
    method: &'a str,
    arguments: &'a [Variant],
}

/// In a game each change is made at once. In the editor they are collected into one undo step, and made on `commit`.
pub(super) struct Edits {
    history: Option<Gd<EditorUndoRedoManager>>,
    /// The owner for new nodes, without which they would not be saved.
    owner: Option<Gd<Node>>,
}

impl Edits {
    pub fn begin(baker: &Gd<Node>) -> Self {
        let scene = in_editor().then(|| EditorInterface::singleton().get_edited_scene_root()).flatten();
        let scene = scene.filter(|scene| scene.is_ancestor_of(baker));
        let mut history = scene.as_ref().and_then(|_| EditorInterface::singleton().get_editor_undo_redo());
        if let Some(history) = &mut history {
            history.create_action_ex("Bake audio zones").custom_context(baker).backward_undo_ops(true).done();
        }
        Self { history, owner: scene.or_else(|| baker.get_owner()) }
    }

    pub fn set(&mut self, node: &Gd<Node>, property: &str, value: impl ToGodot) {
        let (before, value) = (node.get(property), value.to_variant());
        match &mut self.history {
            _ if before == value => {}
            Some(history) => {
                history.add_do_property(node, property, &value);
                history.add_undo_property(node, property, &before);
            }
            None => node.clone().set(property, &value),
        }
    }

    /// Adds a new node, which has no children yet.
    pub fn add(&mut self, parent: &Gd<Node>, node: &Gd<Node>) {
        self.call(
            parent,
            MethodCall { method: "add_child", arguments: vslice![*node, true] },
            MethodCall { method: "remove_child", arguments: vslice![*node] },
        );
        self.call(
            node,
            MethodCall { method: "set_owner", arguments: vslice![self.owner] },
            MethodCall { method: "set_owner", arguments: vslice![Variant::nil()] },
        );
        self.history.iter_mut().for_each(|history| history.add_do_reference(node));
    }

    pub fn remove(&mut self, node: &Gd<Node>) {
        let Some(mut parent) = node.get_parent() else { return };
        let Some(history) = &mut self.history else {
            parent.remove_child(node);
            return node.clone().queue_free();
        };
        history.add_do_method(&parent, "remove_child", vslice![*node]);
        history.add_undo_reference(node);
        // Undo runs these in reverse order.
        for member in node.find_children_ex("*").owned(false).done().iter_shared().chain([node.clone()]) {
            history.add_undo_method(&member, "set_owner", vslice![member.get_owner()]);
        }
        history.add_undo_method(&parent, "move_child", vslice![*node, node.get_index()]);
        history.add_undo_method(&parent, "add_child", vslice![*node]);
    }

    /// Gives a node another parent, and leaves it where it is in the world.
    pub fn move_to(&mut self, node: &Gd<Node>, parent: &Gd<Node>) {
        if let Some((history, before)) = self.history.as_mut().zip(node.get_parent()) {
            history.add_undo_property(node, "transform", &node.get("transform"));
            history.add_undo_method(&before, "move_child", vslice![*node, node.get_index()]);
        }
        self.call(
            node,
            MethodCall { method: "reparent", arguments: vslice![*parent] },
            MethodCall { method: "reparent", arguments: vslice![node.get_parent()] },
        );
    }

    fn call(&mut self, node: &Gd<Node>, action: MethodCall, undo: MethodCall) {
        match &mut self.history {
            Some(history) => {
                history.add_do_method(node, action.method, action.arguments);
                history.add_undo_method(node, undo.method, undo.arguments);
            }
            None => drop(node.clone().call(action.method, action.arguments)),
        }
    }

    pub fn commit(self) {
        self.history.into_iter().for_each(|mut history| history.commit_action());
    }
}
