//! Keeps the list of the tree's players that may be adopted.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use godot::classes::AudioStreamPlayer3D;
use godot::prelude::*;

use super::adopted::Adopted;
use super::player::Player;
use crate::convert::alive;
use crate::nodes::{IGNORE_GROUP, is_opted_out};
use crate::relay::Connection;
use crate::streams::is_own_player;
use crate::sync::capture_link::CaptureLink;

/// Which players to check for a call of `play()`.
#[derive(Clone, Copy, PartialEq)]
pub enum Intercept {
    All,
    /// Those whose script has a `_physics_process`.
    Scripted,
    Playing,
}

pub(super) struct Roster {
    tree: Gd<SceneTree>,
    players: BTreeMap<InstanceId, Player>,
    /// The players in the tree that have opted out.
    ignored: Vec<InstanceId>,
    /// The players that have entered or left the tree since it was last looked at.
    changed: Rc<RefCell<Vec<InstanceId>>>,
    _connections: [Connection; 2],
    group: StringName,
    /// The nodes that were in the group when it was last looked at. Godot has no signal for a change of group.
    group_members: Array<Gd<Node>>,
    /// The plays of the players that have gone or been given back, until they are removed from their worlds.
    departed: Vec<Adopted>,
    /// The capture buses of the players that were let go while paused, or that left the tree while playing.
    reserved: BTreeMap<InstanceId, Vec<Rc<CaptureLink>>>,
}

impl Roster {
    pub fn new(mut tree: Gd<SceneTree>) -> Self {
        let changed = Rc::<RefCell<Vec<InstanceId>>>::default();
        let queue = changed.clone();
        let note = move |node: Gd<Node>| {
            queue.borrow_mut().extend(node.is_dynamic_class_of::<AudioStreamPlayer3D>().then(|| node.instance_id()));
        };
        if let Some(root) = tree.get_root() {
            root.find_children_ex("*").type_("AudioStreamPlayer3D").owned(false).done().iter_shared().for_each(&note);
        }
        let handler = move |node: &Variant| node.try_to().into_iter().for_each(&note);
        let _connections = ["node_added", "node_removed"].map(|name| Connection::new(&mut tree, name, handler.clone()));
        let (players, ignored, group_members, departed, reserved) = Default::default();
        Self {
            tree,
            players,
            ignored,
            changed,
            _connections,
            group: IGNORE_GROUP.into(),
            group_members,
            departed,
            reserved,
        }
    }

    pub fn intercept(&mut self, which: Intercept) {
        self.follow_tree(which == Intercept::All);
        for player in self.players.values_mut() {
            let is_chosen = match which {
                Intercept::All => true,
                Intercept::Scripted => player.is_scripted(),
                Intercept::Playing => player.adopted.is_some(),
            };
            if is_chosen {
                player.intercept();
            }
        }
    }

    /// Takes on the players that have come, and lets go of those that have left or opted out. Groups are followed only
    /// before the physics step, so that Godot can take a player back in the same tick.
    fn follow_tree(&mut self, follows_groups: bool) {
        let mut changed = self.changed.take();
        if follows_groups {
            let members = self.tree.get_nodes_in_group(&self.group);
            if members != self.group_members {
                self.group_members = members;
                changed.extend(self.players.keys().chain(&self.ignored));
            }
        }
        if changed.is_empty() {
            return;
        }
        self.reserved.retain(|&id, _| is_holding_a_playback(id));
        changed.sort_unstable();
        changed.dedup();
        self.ignored.retain(|id| changed.binary_search(id).is_err());
        for id in changed {
            let node = alive::<AudioStreamPlayer3D>(Some(id)).filter(|it| it.is_inside_tree() && !is_own_player(it));
            match node {
                Some(node) if !is_opted_out(&node.clone().upcast()) => {
                    self.players.entry(id).or_insert_with(|| Player::take_on(node)).note_new_place();
                }
                _ => {
                    self.ignored.extend(node.map(|_| id));
                    let Some(adopted) = self.players.remove(&id).and_then(Player::give_back) else { continue };
                    if is_paused(id) {
                        self.reserved.insert(id, adopted.reserve_buses());
                    }
                    self.departed.push(adopted);
                }
            }
        }
    }

    pub fn give_all_back(&mut self) {
        self.departed.extend(std::mem::take(&mut self.players).into_values().filter_map(Player::give_back));
    }

    pub fn take_departed(&mut self) -> impl Iterator<Item = Adopted> {
        self.departed.drain(..)
    }

    pub fn players_mut(&mut self) -> impl Iterator<Item = &mut Player> {
        self.players.values_mut().filter(|player| player.is_busy())
    }

    pub fn adopted(&self) -> impl Iterator<Item = &Adopted> {
        self.players.values().filter_map(|player| player.adopted.as_deref())
    }
}

fn is_holding_a_playback(player: InstanceId) -> bool {
    alive::<AudioStreamPlayer3D>(Some(player)).is_some_and(|player| player.has_stream_playback())
}

/// Godot also pauses a player that leaves the tree.
fn is_paused(player: InstanceId) -> bool {
    alive::<AudioStreamPlayer3D>(Some(player)).is_some_and(|player| player.get_stream_paused())
}

impl Drop for Roster {
    fn drop(&mut self) {
        self.give_all_back();
    }
}
