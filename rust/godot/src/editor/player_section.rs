//! The Propagation section in the inspector of an `AudioStreamPlayer3D`, which edits its opt-out and its metadata.

use godot::classes::text_server::AutowrapMode;
use godot::classes::undo_redo::MergeMode;
use godot::classes::{
    AudioStreamPlayer3D, Button, EditorInspector, EditorInspectorPlugin, EditorInterface, EditorProperty, HSeparator,
    IEditorInspectorPlugin, Label, VBoxContainer,
};
use godot::global::HorizontalAlignment;
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyUsageFlags};

use crate::convert::alive;
use crate::manager::ManagerSettings;
use crate::nodes::{IGNORE_GROUP, PLAYER_OPTIONS, PlayerOption, is_opted_out};
use crate::relay::Connection;

/// The opt-out is a group and not metadata, but it is shown as the options are.
static ADOPT: PlayerOption = PlayerOption {
    name: "adopt",
    default: || true.to_variant(),
    hint: PropertyHint::NONE,
    hint_string: "",
    help: "When off, this player and those under it are left to Godot. It sets the group audio_propagation_ignore.",
};

struct OptionRow {
    option: &'static PlayerOption,
    editor: InstanceId,
    _edits: Connection,
}

/// The section of one player that is being inspected.
struct Section {
    player: InstanceId,
    /// Holds every option's value as metadata, for the editors to show. The player holds only those that are changed.
    shown: Gd<RefCounted>,
    rows: Vec<OptionRow>,
    note: InstanceId,
}

/// Adds the Propagation section to the inspector of an `AudioStreamPlayer3D`.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorInspectorPlugin)]
pub(super) struct PropagationPlayerInspector {
    sections: Vec<Section>,
    base: Base<EditorInspectorPlugin>,
}

#[godot_api]
impl IEditorInspectorPlugin for PropagationPlayerInspector {
    fn can_handle(&self, object: Option<Gd<Object>>) -> bool {
        object.is_some_and(|object| object.is_dynamic_class_of::<AudioStreamPlayer3D>())
    }

    // Making a property editor asks every inspector plugin, this one included, so it must not be bound meanwhile.
    #[func(gd_self)]
    fn parse_category(mut this: Gd<Self>, object: Option<Gd<Object>>, category: GString) {
        let player = object.and_then(|object| object.try_cast::<Node>().ok());
        let Some(player) = player.filter(|_| category == "AudioStreamPlayer3D") else { return };
        let (mut root, mut body) = (VBoxContainer::new_alloc(), VBoxContainer::new_alloc());
        let (mut heading, mut note) = (Button::new_alloc(), Label::new_alloc());
        root.set_name("PropagationSection");
        heading.set_text("Propagation");
        heading.set_text_alignment(HorizontalAlignment::LEFT);
        heading.set_toggle_mode(true);
        heading.set_theme_type_variation("FlatButton");
        heading.connect("toggled", &body.callable("set_visible"));
        let theme = EditorInterface::singleton().get_editor_theme();
        heading.set_button_icon(theme.and_then(|theme| theme.get_icon("GuiTreeUpdown", "EditorIcons")).as_ref());
        note.set_name("Note");
        note.set_autowrap_mode(AutowrapMode::WORD_SMART);
        body.set_visible(false);
        body.add_child(&note);
        root.add_child(&heading);
        root.add_child(&body);

        let shown = RefCounted::new_gd();
        let options = std::iter::once(&ADOPT).chain(&PLAYER_OPTIONS);
        let rows = options.filter_map(|option| OptionRow::new(option, &player, &shown, &mut body)).collect();
        body.add_child(&HSeparator::new_alloc());
        let mut section = Section { player: player.instance_id(), shown, rows, note: note.instance_id() };
        section.follow_player();
        this.bind_mut().sections.push(section);
        this.add_custom_control(&root);
    }
}

impl PropagationPlayerInspector {
    /// Shows what undo, the Groups dock or the list of metadata has changed.
    pub fn follow_players(&mut self) {
        self.sections.retain_mut(|section| section.follow_player().is_some());
    }
}

impl Section {
    /// `None` once the section or its player has gone.
    fn follow_player(&mut self) -> Option<()> {
        let (player, mut note) = (alive::<Node>(Some(self.player))?, alive::<Label>(Some(self.note))?);
        for OptionRow { option, editor, .. } in &self.rows {
            let value = value_of(option, &player);
            if !self.shown.has_meta(option.name) || self.shown.get_meta(option.name) != value {
                self.shown.set_meta(option.name, &value);
                alive::<EditorProperty>(Some(*editor))?.update_property();
            }
        }
        let text = if !ManagerSettings::from_project().adopt_players {
            "These have no effect until Audio Propagation > Adopt Players is on in Project Settings."
        } else if player.get_parent().is_some_and(|parent| is_opted_out(&parent)) {
            "It is not adopted, since a node above it is in the group audio_propagation_ignore."
        } else {
            ""
        };
        note.set_text(text);
        note.set_visible(!text.is_empty());
        Some(())
    }
}

impl OptionRow {
    fn new(
        option: &'static PlayerOption,
        player: &Gd<Node>,
        shown: &Gd<RefCounted>,
        parent: &mut Node,
    ) -> Option<Self> {
        let (path, kind) = (format!("metadata/{}", option.name), (option.default)().get_type());
        let usage = PropertyUsageFlags::EDITOR.ord() as u32;
        let mut editor =
            EditorInspector::instantiate_property_editor(shown, kind, &path, option.hint, option.hint_string, usage)?;
        editor.set_name(option.name);
        editor.set_object_and_property(shown, &path);
        editor.set_label(&GString::from(option.name).capitalize().replace(" Db", " dB"));
        editor.set_tooltip_text(option.help);
        editor.set_selectable(false);
        parent.add_child(&editor);
        let player = player.instance_id();
        let edit = move |value: &Variant| alive(Some(player)).into_iter().for_each(|it| set_option(option, &it, value));
        Some(Self { option, editor: editor.instance_id(), _edits: Connection::edits(&mut editor, edit) })
    }
}

fn value_of(option: &PlayerOption, player: &Node) -> Variant {
    if option.name == ADOPT.name { (!player.is_in_group(IGNORE_GROUP)).to_variant() } else { option.of(player) }
}

/// Changes an option in a step that can be undone. One that is at its default leaves nothing in the scene.
fn set_option(option: &PlayerOption, player: &Gd<Node>, value: &Variant) {
    let Some(mut history) = EditorInterface::singleton().get_editor_undo_redo() else { return };
    let call_for = |value: &Variant| match (option.name == ADOPT.name, *value == (option.default)()) {
        (true, true) => ("remove_from_group", vslice![IGNORE_GROUP].to_vec()),
        (true, false) => ("add_to_group", vslice![IGNORE_GROUP, true].to_vec()),
        (false, true) => ("remove_meta", vslice![option.name].to_vec()),
        (false, false) => ("set_meta", vslice![option.name, *value].to_vec()),
    };
    let [(redo, redo_arguments), (undo, undo_arguments)] = [value, &value_of(option, player)].map(call_for);
    let name = format!("Set {} of {}", option.name, player.get_name());
    history.create_action_ex(&name).merge_mode(MergeMode::ENDS).custom_context(player).done();
    history.add_do_method(player, redo, &redo_arguments);
    history.add_undo_method(player, undo, &undo_arguments);
    history.commit_action();
}
