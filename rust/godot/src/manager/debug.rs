//! Draws what the manager's `debug_draw` property asks for.

use godot::classes::World3D;
use godot::prelude::*;
use propagation_core::Propagator;

use crate::convert::{alive, world_of};
use crate::drawing::{Labels, LineMesh, Outline};
use crate::nodes;
use crate::sync::Adoption;

pub(super) const ZONES: i64 = 1;
pub(super) const PATHS: i64 = 2;
pub(super) const VOICES: i64 = 4;
pub(super) const RAYS: i64 = 8;
pub(super) const EVERYTHING: i64 = ZONES | PATHS | VOICES | RAYS;

/// What is drawn in one world.
pub(super) struct DebugView {
    world: Gd<World3D>,
    lines: LineMesh,
    labels: Labels,
    zones: Option<Outline>,
}

impl DebugView {
    pub fn new(world: Gd<World3D>) -> Self {
        Self { lines: LineMesh::new(&world), labels: Labels::new(&world), zones: None, world }
    }

    /// Says which of Godot's players an `Area3D` has taken from the addon.
    pub fn label_overridden(&mut self, adoption: Option<&Adoption>, layers: i64) {
        let players = adoption.filter(|_| layers & VOICES != 0).into_iter().flat_map(Adoption::overridden);
        self.labels.show(players.filter(|player| player.world == self.world.instance_id()).filter_map(|player| {
            let area = alive::<Node>(Some(player.area))?.get_name();
            Some((player.position, format!("Not propagated:\nArea3D \"{area}\" sets its bus")))
        }));
    }

    pub fn draw(&mut self, core: &Propagator, tree: &Gd<SceneTree>, layers: i64) {
        let mut lines = Vec::new();
        if layers & VOICES != 0 {
            lines.extend(core.debug_voices());
        }
        if layers & PATHS != 0 {
            lines.extend(core.debug_paths());
        }
        if layers & RAYS != 0 {
            lines.extend(core.debug_rays());
        }
        self.lines.draw_debug_lines(&lines);
        if layers & ZONES == 0 {
            self.zones = None;
            return;
        }
        let is_here = |node: &Gd<Node3D>| world_of(node) == Some(self.world.instance_id());
        let zones = self.zones.get_or_insert_with(|| Outline::new(&self.world));
        zones.follow(|| nodes::all_in(tree).into_iter().filter(is_here).collect());
    }
}
