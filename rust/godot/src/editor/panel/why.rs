//! "Why does it sound like this?", for the source that was selected last.

use glam::Vec3;
use godot::classes::text_server::AutowrapMode;
use godot::classes::{Button, CheckBox, HBoxContainer, HSplitContainer, Label, VBoxContainer};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::inspect::{Silence, Source};
use propagation_core::solver::{DrawnPath, Explanation};

use super::heat::Heat;
use super::table::{Table, reason_for};
use super::{Presses, expand, label};
use crate::convert::alive;
use crate::editor::selected_nodes;
use crate::editor::study::source_of;

const NO_SOURCE: &str = "Select a PropagatedSound3D or an AmbientSource3D.";

pub(in crate::editor) struct Why {
    pub(super) root: Gd<HSplitContainer>,
    heading: Gd<Label>,
    play: Presses,
    pin_switch: Gd<CheckBox>,
    table: Table,
    heat: Heat,
    node: Option<InstanceId>,
    pin: Option<Vec3>,
    trails: Vec<DrawnPath>,
}

impl Why {
    pub(super) fn new() -> Self {
        let (mut root, mut left, mut row) =
            (HSplitContainer::new_alloc(), VBoxContainer::new_alloc(), HBoxContainer::new_alloc());
        let (mut heading, mut play, mut pin_switch) = (label(NO_SOURCE), Button::new_alloc(), CheckBox::new_alloc());
        let (table, heat) = (Table::new(), Heat::new());
        heading.set_name("Heading");
        heading.set_autowrap_mode(AutowrapMode::WORD_SMART);
        heading.set_h_size_flags(godot::classes::control::SizeFlags::EXPAND_FILL);
        play.set_name("Play");
        play.set_text("Play");
        play.set_tooltip_text("Turns Listen on, and plays this source.");
        pin_switch.set_name("Pin");
        pin_switch.set_text("Pin Listener");
        pin_switch
            .set_tooltip_text("Leaves the listener where the camera is now, so that you can look from elsewhere.");
        row.add_child(&heading);
        row.add_child(&play);
        row.add_child(&pin_switch);
        left.add_child(&row);
        left.add_child(&table.tree);
        expand(&mut left);
        root.add_child(&left);
        root.add_child(&heat.root);
        let (node, pin, trails) = Default::default();
        Self { root, heading, play: Presses::of(&mut play), pin_switch, table, heat, node, pin, trails }
    }

    pub fn is_shown(&self) -> bool {
        self.root.is_visible_in_tree()
    }

    pub fn trails(&self) -> &[DrawnPath] {
        &self.trails
    }

    /// The places to name in the viewport. The pin stays in force while the panel is hidden, so it is named then too.
    pub fn ends(&self) -> Vec<(Vec3, String)> {
        let start = self.trails.first().and_then(|trail| trail.points.first());
        let source = start.zip(alive::<Node>(self.node)).map(|(&start, node)| (start, node.get_name().to_string()));
        self.pin.map(|pin| (pin, "Listener".to_owned())).into_iter().chain(source).collect()
    }

    /// The camera, or where it was when it was pinned.
    pub fn listener(&mut self, camera: Vec3) -> Vec3 {
        self.pin = self.pin.or(Some(camera)).filter(|_| self.pin_switch.is_pressed());
        self.pin.unwrap_or(camera)
    }

    pub fn take_play_request(&self) -> Option<InstanceId> {
        self.node.filter(|_| self.play.take())
    }

    pub fn hide_views(&mut self) {
        self.trails.clear();
        self.heat.hide();
    }

    pub(super) fn forget_scene(&mut self) {
        (self.node, self.pin) = (None, None);
        self.pin_switch.set_pressed(false);
        self.hide_views();
    }

    pub fn show(&mut self, core: &mut Propagator, listener: Vec3) {
        let selected = selected_nodes().into_iter().find(|node| source_of(node.clone()).is_some());
        let node = selected.or_else(|| alive::<Node>(self.node)).filter(|node| node.is_inside_tree());
        let is_new = std::mem::replace(&mut self.node, node.as_ref().map(Gd::instance_id)) != self.node;
        let Some((source, node)) = node.and_then(|node| Some((source_of(node.clone())?, node.cast::<Node3D>()))) else {
            self.heading.set_text(NO_SOURCE);
            self.table.show(None, &core.scene);
            return self.hide_views();
        };
        if is_new {
            self.heat.go_to_floor_of(&source, core);
        }
        let account = core.inspector().explain(&source, listener);
        self.heading.set_text(&heading(&node, &source, &account, core, listener));
        self.table.show(account.as_ref().ok().map(|account| (&source, account)), &core.scene);
        self.trails = account.map(|account| account.paths).unwrap_or_default();
        node.get_world_3d().into_iter().for_each(|world| self.heat.show(&source, core, &world));
    }
}

fn heading(
    node: &Gd<Node3D>,
    source: &Source,
    account: &Result<Explanation, Silence>,
    core: &Propagator,
    listener: Vec3,
) -> String {
    let (name, scene) = (node.get_name(), &core.scene);
    let place = scene.zone_at(listener).and_then(|zone| scene.zone(zone)).map_or("no zone", |zone| &zone.name);
    let is_routed = core.settings().enabled && !matches!(source, Source::Sound(sound) if !sound.propagated);
    match account {
        Err(silence) => format!("{name} is silent in {place}. {}", reason_for(*silence, scene)),
        Ok(_) if node.get("stream").is_nil() => format!("{name} is silent, as it has no Stream. With one, in {place}:"),
        Ok(_) if !is_routed => format!("{name} has propagation turned off, so it is heard as in the open:"),
        Ok(_) => format!("{name}, heard in {place}"),
    }
}
