//! The menu and the switch above the 3D viewport.

use std::cell::Cell;
use std::rc::Rc;

use godot::classes::{Button, EditorInterface, HBoxContainer, MenuButton, PopupMenu};
use godot::prelude::*;

use super::conversion::{PLAYER, SOUND};
use super::selected_nodes;
use crate::relay::Connection;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Explain,
    Check,
    Convert { from: &'static str, to: &'static str },
    ToggleNames,
}

const MENU: [(&str, Action); 5] = [
    ("Why Does It Sound Like This?", Action::Explain),
    ("Check Level", Action::Check),
    ("Convert to PropagatedSound3D", Action::Convert { from: PLAYER, to: SOUND }),
    ("Convert to AudioStreamPlayer3D", Action::Convert { from: SOUND, to: PLAYER }),
    ("Show Zone Names", Action::ToggleNames),
];
const NAMES: i32 = MENU.len() as i32 - 1;

pub(super) struct Toolbar {
    pub root: Gd<HBoxContainer>,
    pub listen: Gd<Button>,
    menu: Gd<PopupMenu>,
    chosen: Rc<Cell<Option<usize>>>,
    _connection: Connection,
}

impl Toolbar {
    pub fn new() -> Self {
        let (mut root, mut button, mut listen) =
            (HBoxContainer::new_alloc(), MenuButton::new_alloc(), Button::new_alloc());
        root.set_name("PropagationToolbar");
        button.set_text("Audio");
        let (mut menu, chosen) = (button.get_popup().expect("a menu button has a menu"), Rc::new(Cell::new(None)));
        MENU.iter().for_each(|(label, _)| menu.add_item(*label));
        menu.set_item_as_checkable(NAMES, true);
        menu.set_item_checked(NAMES, true);
        let choice = chosen.clone();
        let choose = move |index: &Variant| choice.set(index.try_to::<u32>().ok().map(|index| index as usize));
        let connection = Connection::new(&mut menu, "index_pressed", choose);
        listen.set_name("Listen");
        listen.set_text("Listen");
        listen.set_tooltip_text("Plays the scene's sounds from this view's camera, without running the game.");
        listen.set_toggle_mode(true);
        listen.set_theme_type_variation("FlatButton");
        let theme = EditorInterface::singleton().get_editor_theme();
        listen.set_button_icon(theme.and_then(|theme| theme.get_icon("AudioListener3D", "EditorIcons")).as_ref());
        root.add_child(&button);
        root.add_child(&listen);
        Self { root, listen, menu, chosen, _connection: connection }
    }

    pub fn shows_names(&self) -> bool {
        self.menu.is_item_checked(NAMES)
    }

    /// The menu item that has been chosen since the last call.
    pub fn take_action(&mut self) -> Option<Action> {
        for (index, (_, action)) in (0..).zip(MENU).filter(|_| self.menu.is_visible()).collect::<Vec<_>>() {
            if let Action::Convert { from, .. } = action {
                self.menu.set_item_disabled(index, !selected_nodes().iter().any(|node| node.is_class(from)));
            }
        }
        let action = MENU.get(self.chosen.take()?)?.1;
        if action == Action::ToggleNames {
            self.menu.toggle_item_checked(NAMES);
        }
        Some(action)
    }
}
