//! The open scene, read into a core of its own for Listen and the Propagation panel.

use std::collections::BTreeSet;

use godot::classes::AudioStreamPlayer3D;
use godot::prelude::*;
use propagation_core::Propagator;
use propagation_core::inspect::Source;
use propagation_core::scene::{BedId, Playback, Sound};

use super::listen::Listen;
use crate::convert::{to_core_id, world_of};
use crate::manager::ManagerSettings;
use crate::nodes::{self, AmbientSource3D, PropagatedSound3D, SoundDeclaration, carriers_of, declare_player};
use crate::sync::{ColliderSync, Declared, remove_from_scene};

pub(super) struct SceneModel {
    pub core: Propagator,
    colliders: ColliderSync,
    /// The nodes of the last refresh, to find those that have gone.
    nodes: BTreeSet<InstanceId>,
}

impl SceneModel {
    pub fn new() -> Self {
        Self { core: Propagator::default(), colliders: ColliderSync::without_physics(), nodes: BTreeSet::new() }
    }

    /// Reads every node again, since nodes report no changes in the editor.
    pub fn refresh(&mut self, scene: &Gd<Node>, mut listen: Option<&mut Listen>) {
        let world = scene.get_viewport().and_then(|viewport| viewport.find_world_3d()).map(|world| world.instance_id());
        let (mut nodes, settings) = (nodes::all_in(&scene.get_tree()), ManagerSettings::from_project());
        nodes.extend(players_in(scene).filter(|_| settings.adopt_players));
        nodes.retain(|node| world_of(node) == world);
        self.core.set_settings(settings.core);
        listen.iter_mut().for_each(|listen| listen.configure(&settings));
        if let Some(world) = world {
            self.colliders.tick(settings.occlusion_mask);
            self.colliders.lend_to(&mut self.core.obstacles, scene.get_tree(), world, settings.occlusion_mask);
        }
        let before = std::mem::replace(&mut self.nodes, nodes.iter().map(Gd::instance_id).collect());
        for &gone in before.difference(&self.nodes) {
            remove_from_scene(&mut self.core.scene, gone);
            listen.iter_mut().for_each(|listen| listen.forget(gone, &mut self.core));
        }
        for node in nodes.iter().filter(|node| node.is_instance_valid()) {
            let id = node.instance_id();
            let Some(mut declared) = Declared::of(node) else { continue };
            // A paused bed is solved for the panel, but takes no voice.
            if let Declared::Bed(declaration) = &mut declared {
                declaration.bed.playback = Playback::Paused;
            }
            match (&mut listen, &mut declared) {
                (Some(listen), Declared::Bed(declaration)) => listen.update_bed(&node.clone().cast(), declaration),
                (Some(listen), Declared::Sound(declaration)) => {
                    listen.update_sound(node, declaration, &mut self.core);
                }
                _ => {}
            }
            declared.write_to(&mut self.core.scene, id);
        }
    }
}

/// Godot's own players in a scene, including those of the scenes that it instances.
fn players_in(scene: &Gd<Node>) -> impl Iterator<Item = Gd<Node3D>> {
    let mut nodes = scene.find_children_ex("*").type_("AudioStreamPlayer3D").owned(false).done();
    nodes.push(scene);
    let players = nodes.iter_shared().filter_map(|node| node.try_cast::<AudioStreamPlayer3D>().ok());
    players.map(Gd::upcast).collect::<Vec<_>>().into_iter()
}

/// A point sound as it would be in a game. In the editor its node neither finds its carriers nor processes.
pub(super) fn as_in_game(node: &Gd<Node3D>, declaration: &SoundDeclaration) -> Sound {
    Sound { carriers: carriers_of(node.clone().upcast()), paused: false, ..declaration.sound.clone() }
}

/// `None` for a node that makes no sound.
pub(super) fn source_of(node: Gd<Node>) -> Option<Source> {
    match_class! { node,
        sound @ PropagatedSound3D => Some(Source::Sound(Box::new(as_in_game(&sound.clone().upcast(), &sound.bind().declare())))),
        player @ AudioStreamPlayer3D => {
            let mut sound = declare_player(&player).sound;
            sound.propagated &= ManagerSettings::from_project().adopt_players;
            Some(Source::Sound(Box::new(sound)))
        },
        bed @ AmbientSource3D => Some(Source::Bed(BedId(to_core_id(bed.instance_id())))),
        _ => None,
    }
}
