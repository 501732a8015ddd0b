//! The Check Level tab.

use godot::classes::text_server::AutowrapMode;
use godot::classes::{Button, HBoxContainer, Label, Tree, VBoxContainer};
use godot::prelude::*;

use super::{ButtonPresses, label, node_list};
use crate::editor::edited_scene;
use crate::relay::Connection;
use crate::{checks, nodes};

const UNCHECKED: &str = "Finds rooms with no opening, gaps, duplicate portals and jumps, and lists every warning.";

pub(in crate::editor) struct CheckTab {
    pub(super) root: Gd<VBoxContainer>,
    presses: ButtonPresses,
    summary: Gd<Label>,
    list: Gd<Tree>,
    _clicks: Connection,
}

impl CheckTab {
    pub(super) fn new() -> Self {
        let (mut root, mut row, mut button) =
            (VBoxContainer::new_alloc(), HBoxContainer::new_alloc(), Button::new_alloc());
        let (summary, (list, clicks)) =
            (label(UNCHECKED), node_list("Findings", &[("Node", 220.0), ("What to do", 200.0)], 1));
        button.set_text("Check");
        row.add_child(&button);
        row.add_child(&summary);
        root.add_child(&row);
        root.add_child(&list);
        Self { root, presses: ButtonPresses::of(&mut button), summary, list, _clicks: clicks }
    }

    pub fn process(&mut self) {
        if self.presses.take() {
            self.check();
        }
    }

    pub(super) fn clear(&mut self) {
        self.list.clear();
        self.summary.set_text(UNCHECKED);
    }

    pub(super) fn check(&mut self) {
        self.clear();
        let Some(scene) = edited_scene() else { return };
        let findings = checks::findings(&nodes::all_in(&scene.get_tree()));
        self.summary.set_text(&match findings.len() {
            0 => "Nothing is wrong.".to_owned(),
            count => format!("{count} to put right. Click one to select its node."),
        });
        self.list.create_item();
        for (node, message) in findings {
            let Some(mut row) = self.list.create_item() else { continue };
            row.set_metadata(0, &node.instance_id().to_i64().to_variant());
            row.set_text(0, &scene.get_path_to(&node).to_string());
            row.set_icon(0, self.list.get_theme_icon_ex("NodeWarning").theme_type("EditorIcons").done().as_ref());
            row.set_text(1, &message);
            row.set_autowrap_mode(1, AutowrapMode::WORD_SMART);
        }
    }
}
