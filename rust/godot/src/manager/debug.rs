//! Draws what the manager's `debug_draw` property asks for.

use glam::Mat3;
use godot::classes::World3D;
use godot::prelude::*;
use propagation_core::Propagator;

use crate::convert::world_of;
use crate::drawing::{LineMesh, Outline};
use crate::nodes;

pub(super) const ZONES: i64 = 1;
pub(super) const PATHS: i64 = 2;
pub(super) const VOICES: i64 = 4;
pub(super) const RAYS: i64 = 8;
pub(super) const EVERYTHING: i64 = ZONES | PATHS | VOICES | RAYS;

/// What is drawn in one world.
pub(super) struct DebugView {
    world: Gd<World3D>,
    lines: LineMesh,
    zones: Option<Outline>,
}

impl DebugView {
    pub fn new(world: Gd<World3D>) -> Self {
        Self { lines: LineMesh::new(&world), zones: None, world }
    }

    pub fn draw(&mut self, core: &Propagator, head: Mat3, tree: &Gd<SceneTree>, layers: i64) {
        let mut lines = Vec::new();
        if layers & VOICES != 0 {
            lines.extend(core.debug_voices());
        }
        if layers & PATHS != 0 {
            lines.extend(core.debug_paths(head));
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
