//! Finds what is wrong with a level and says how to fix it, for the inspector's warnings and for `check_level`.

mod level;
mod nodes;

use std::collections::BTreeMap;

use godot::prelude::*;
use propagation_core::Scene;
use propagation_core::scene::PortalId;

use crate::convert::{alive, from_core_id, to_core_id, world_of};
use crate::nodes::{AudioListenerZoneTracker3D, AudioZone3D};
use crate::sync::Declared;

/// The zones and portals of one world.
#[derive(Default)]
struct Level {
    scene: Scene,
    /// Whether it has any room, or the outdoors.
    has_zones: bool,
    /// How many listener trackers the game has placed.
    trackers: usize,
    outdoors: Vec<Gd<AudioZone3D>>,
    /// A script that cannot run here defines some zone's shape, so checks of what lies in which zone are skipped.
    has_unreadable_shape: bool,
}

/// The level of each world that some nodes are in, read once for all the checks.
pub struct Levels(BTreeMap<Option<InstanceId>, Level>);

impl Levels {
    /// This may run the game's scripts, which may free any of the nodes.
    pub fn of(nodes: &[Gd<Node3D>]) -> Self {
        let mut levels = BTreeMap::<_, Level>::new();
        for node in nodes.iter().filter(|node| node.is_instance_valid()) {
            levels.entry(world_of(node)).or_default().add(node);
        }
        Self(levels)
    }

    /// The configuration warnings that the inspector shows for a node.
    pub fn warnings_of(&mut self, node: &Gd<Node3D>) -> Vec<String> {
        self.0.entry(world_of(node)).or_default().warnings_of(node)
    }

    /// The zones on a portal's -Z and +Z sides.
    pub fn sides_of(&self, portal: &Gd<Node3D>) -> [Option<Gd<AudioZone3D>>; 2] {
        let id = PortalId(to_core_id(portal.instance_id()));
        let sides = self.0.get(&world_of(portal)).map_or([None; 2], |level| level.scene.portal_sides(id));
        sides.map(|side| alive(from_core_id(side?.0)))
    }
}

impl Level {
    fn add(&mut self, node: &Gd<Node3D>) {
        if let Ok(zone) = node.clone().try_cast::<AudioZone3D>() {
            self.has_zones |= !zone.bind().is_overlay();
            self.has_unreadable_shape |= AudioZone3D::has_unreadable_shape(&zone);
            self.outdoors.extend(zone.bind().outdoors.then(|| zone.clone()));
        }
        let tracker = node.clone().try_cast::<AudioListenerZoneTracker3D>();
        self.trackers += usize::from(tracker.is_ok());
        // The checks need only the zones and portals.
        let id = node.instance_id();
        if let Some(declared) = node.is_class("Area3D").then(|| Declared::of(node)).flatten() {
            declared.write_to(&mut self.scene, id);
        }
    }
}

/// Every node's configuration warnings, followed by its faults in the level as a whole, in the order of `nodes`.
pub fn findings(nodes: &[Gd<Node3D>]) -> Vec<(Gd<Node3D>, String)> {
    let (mut levels, mut findings) = (Levels::of(nodes), Vec::new());
    let mut faults = BTreeMap::<_, Vec<_>>::new();
    for (node, message) in levels.0.values_mut().flat_map(Level::faults) {
        faults.entry(node).or_default().push(message);
    }
    for node in nodes.iter().filter(|node| node.is_instance_valid()) {
        let own = faults.remove(&to_core_id(node.instance_id())).unwrap_or_default();
        findings.extend(levels.warnings_of(node).into_iter().chain(own).map(|message| (node.clone(), message)));
    }
    findings.retain(|(node, _)| node.is_instance_valid());
    findings
}
