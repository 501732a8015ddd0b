//! The "Why Does It Sound Like This?" tab, which explains the source that was selected last.

use glam::Vec3;
use godot::classes::text_server::AutowrapMode;
use godot::classes::{Button, CheckBox, HBoxContainer, HSplitContainer, Label, VBoxContainer};
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::inspect::{Silence, Source};
use propagation_core::solver::{DrawnPath, Explanation};

use super::heat_map::HeatMapView;
use super::table::{Table, reason_for};
use super::{ButtonPresses, expand, label};
use crate::convert::alive;
use crate::editor::scene_model::source_of;
use crate::editor::selected_nodes;

const NO_SOURCE: &str = "Select an AudioStreamPlayer3D, a PropagatedSound3D or an AmbientSource3D.";

pub(in crate::editor) struct WhyTab {
    pub(super) root: Gd<HSplitContainer>,
    heading: Gd<Label>,
    play: ButtonPresses,
    pin_switch: Gd<CheckBox>,
    table: Table,
    heat_map: HeatMapView,
    node: Option<InstanceId>,
    pin: Option<Vec3>,
    paths: Vec<DrawnPath>,
}

impl WhyTab {
    pub(super) fn new() -> Self {
        let (mut root, mut left, mut row) =
            (HSplitContainer::new_alloc(), VBoxContainer::new_alloc(), HBoxContainer::new_alloc());
        let (mut heading, mut play, mut pin_switch) = (label(NO_SOURCE), Button::new_alloc(), CheckBox::new_alloc());
        let (table, heat_map) = (Table::new(), HeatMapView::new());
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
        root.add_child(&heat_map.root);
        let (node, pin, paths) = Default::default();
        Self { root, heading, play: ButtonPresses::of(&mut play), pin_switch, table, heat_map, node, pin, paths }
    }

    pub fn is_shown(&self) -> bool {
        self.root.is_visible_in_tree()
    }

    pub fn paths(&self) -> &[DrawnPath] {
        &self.paths
    }

    /// The listener and the source, to label in the viewport. A pinned listener still applies while the panel is
    /// hidden, so it is labelled then too.
    pub fn endpoints(&self) -> Vec<(Vec3, String)> {
        let start = self.paths.first().and_then(|path| path.points.first());
        let source = start.zip(alive::<Node>(self.node)).map(|(&start, node)| (start, node.get_name().to_string()));
        self.pin.map(|pin| (pin, "Listener".to_owned())).into_iter().chain(source).collect()
    }

    /// The listener's position: the camera's, or where the camera was when Pin Listener was turned on.
    pub fn listener(&mut self, camera: Vec3) -> Vec3 {
        self.pin = self.pin.or(Some(camera)).filter(|_| self.pin_switch.is_pressed());
        self.pin.unwrap_or(camera)
    }

    pub fn take_play_request(&self) -> Option<InstanceId> {
        self.node.filter(|_| self.play.take())
    }

    pub fn hide_views(&mut self) {
        self.paths.clear();
        self.heat_map.hide();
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
            self.table.clear();
            return self.hide_views();
        };
        if is_new {
            self.heat_map.go_to_floor_of(&source, core);
        }
        let explanation = core.inspector().explain(&source, listener);
        self.heading.set_text(&heading(&node, &source, &explanation, core, listener));
        self.table.show(&source, explanation.as_ref().ok(), &core.scene);
        self.paths = explanation.map(|explanation| explanation.paths).unwrap_or_default();
        node.get_world_3d().into_iter().for_each(|world| self.heat_map.show(&source, core, &world));
    }
}

fn heading(
    node: &Gd<Node3D>,
    source: &Source,
    explanation: &Result<Explanation, Silence>,
    core: &Propagator,
    listener: Vec3,
) -> String {
    let (name, scene) = (node.get_name(), &core.scene);
    let place = scene.zone_at(listener).and_then(|zone| scene.zone(zone)).map_or("no zone", |zone| &zone.name);
    let is_propagated = core.settings().enabled && !matches!(source, Source::Sound(sound) if !sound.propagated);
    match explanation {
        Err(silence) => format!("{name} is silent in {place}. {}", reason_for(*silence, scene)),
        Ok(_) if node.get("stream").is_nil() => format!("{name} is silent, as it has no Stream. With one, in {place}:"),
        Ok(_) if !is_propagated && core.settings().enabled && node.is_class("AudioStreamPlayer3D") => {
            format!("{name} is not adopted, so it is heard as in the open. See Propagation in its inspector.")
        }
        Ok(_) if !is_propagated => format!("{name} has propagation turned off, so it is heard as in the open:"),
        Ok(_) => format!("{name}, heard in {place}"),
    }
}
