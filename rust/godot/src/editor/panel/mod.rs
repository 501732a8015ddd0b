//! The Propagation panel, at the bottom of the editor.

mod check;
mod heat_map;
mod table;
mod why;

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::control::SizeFlags;
use godot::classes::{BaseButton, Control, EditorInterface, Label, TabContainer, Tree};
use godot::prelude::*;

use super::scaled;
use crate::convert::alive;
use crate::relay::Connection;
use check::CheckTab;
use why::WhyTab;

pub(super) struct Panel {
    pub root: Gd<TabContainer>,
    pub why: WhyTab,
    pub check: CheckTab,
}

impl Panel {
    pub fn new() -> Self {
        let (mut root, why, check) = (TabContainer::new_alloc(), WhyTab::new(), CheckTab::new());
        root.set_name("PropagationPanel");
        root.set_custom_minimum_size(Vector2::new(0.0, scaled(240.0)));
        root.add_child(&why.root);
        root.add_child(&check.root);
        root.set_tab_title(0, "Why Does It Sound Like This?");
        root.set_tab_title(1, "Check Level");
        Self { root, why, check }
    }

    pub fn show_why(&mut self) {
        self.root.set_current_tab(0);
    }

    pub fn show_check(&mut self) {
        self.root.set_current_tab(1);
        self.check.check();
    }

    pub fn forget_scene(&mut self) {
        self.why.forget_scene();
        self.check.clear();
    }
}

/// Remembers a button's press until it is polled.
struct ButtonPresses {
    pressed: Rc<Cell<bool>>,
    _connection: Connection,
}

impl ButtonPresses {
    fn of(button: &mut BaseButton) -> Self {
        let pressed = Rc::new(Cell::new(false));
        let flag = pressed.clone();
        Self { pressed, _connection: Connection::bare(button, "pressed", move || flag.set(true)) }
    }

    fn take(&self) -> bool {
        self.pressed.take()
    }
}

fn expand(control: &mut Control) {
    control.set_h_size_flags(SizeFlags::EXPAND_FILL);
    control.set_v_size_flags(SizeFlags::EXPAND_FILL);
}

fn label(text: &str) -> Gd<Label> {
    let mut label = Label::new_alloc();
    label.set_text(text);
    label
}

/// Makes a table from each column's title and minimum width. Clicking a row selects the node whose instance id is the
/// metadata of its first cell.
fn node_list(name: &str, columns: &[(&str, f32)], widest: i32) -> (Gd<Tree>, Connection) {
    let mut tree = Tree::new_alloc();
    tree.set_name(name);
    tree.set_columns(columns.len() as i32);
    tree.set_column_titles_visible(true);
    tree.set_hide_root(true);
    tree.set_hide_folding(true);
    tree.set_select_mode(godot::classes::tree::SelectMode::ROW);
    tree.set_allow_reselect(true);
    for (column, &(title, width)) in (0..).zip(columns) {
        tree.set_column_title(column, title);
        tree.set_column_expand(column, column == widest);
        tree.set_column_custom_minimum_width(column, scaled(width) as i32);
    }
    expand(&mut tree);
    let id = tree.instance_id();
    let select = move || {
        let row = alive::<Tree>(Some(id)).and_then(|tree| tree.get_selected());
        let node = alive::<Node>(row.and_then(|row| InstanceId::try_from_i64(row.get_metadata(0).try_to().ok()?)));
        let selection = EditorInterface::singleton().get_selection();
        if let Some((node, mut selection)) = node.filter(|node| node.is_inside_tree()).zip(selection) {
            selection.clear();
            selection.add_node(&node);
        }
    };
    let clicks = Connection::bare(&mut tree, "item_selected", select);
    (tree, clicks)
}
