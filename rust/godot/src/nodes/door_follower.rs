//! `PortalDoorFollower3D`.

use godot::classes::EditorInterface;
use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use propagation_core::scene::DoorPoses;

use super::{DOOR_SIGNAL, editor_state, report_changes};
use crate::autoload::in_editor;
use crate::convert::{alive, to_affine};
use crate::input::Subject;

/// Tells an `AudioPortal3D` how far open its door is, by watching the door move.
///
/// Make it a child of a hinged or sliding node. Shut the door and press **Store Closed Pose**, then open it and press
/// **Store Open Pose**. The door may be moved by a script, an animation or physics, and may swing both ways.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct PortalDoorFollower3D {
    /// The node that swings or slides. Left empty, it is the parent.
    #[export]
    #[var(get, set)]
    door: PhantomVar<Option<Gd<Node3D>>>,
    /// An inspector button that copies the door's `transform` to `closed_transform`.
    #[var(no_set, get, usage_flags = [EDITOR], hint = TOOL_BUTTON, hint_string = "Store Closed Pose,Key")]
    store_closed_pose: PhantomVar<Callable>,
    /// An inspector button that copies the door's `transform` to `open_transform`.
    #[var(no_set, get, usage_flags = [EDITOR], hint = TOOL_BUTTON, hint_string = "Store Open Pose,Key")]
    store_open_pose: PhantomVar<Callable>,
    /// The door's own `transform` when it is shut.
    #[export]
    #[var(set)]
    pub(crate) closed_transform: Transform3D,
    /// The door's own `transform` when it is fully open.
    #[export]
    #[var(set)]
    open_transform: Transform3D,
    chosen_door: Option<InstanceId>,
    last_progress: Option<f32>,
    /// The door's transform when the progress was last computed. While it is unchanged, the progress is too.
    pose: Option<Transform3D>,
    has_untaken_move: bool,
    /// Whether this node has moved since the last tick. Aboard a ship it always has, and polling is cheaper than
    /// waking.
    was_moved: bool,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for PortalDoorFollower3D {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::READY => self.wake(),
            Node3DNotification::INTERNAL_PHYSICS_PROCESS => {
                let was_moved = std::mem::take(&mut self.was_moved);
                if !self.check_door() && !was_moved && self.rides_on_door() {
                    self.base_mut().set_physics_process_internal(false);
                }
            }
            Node3DNotification::TRANSFORM_CHANGED if !in_editor() => {
                self.was_moved = true;
                if !self.base().is_physics_processing_internal() {
                    self.check_door();
                    self.base_mut().set_physics_process_internal(true);
                }
            }
            Node3DNotification::ENTER_TREE => report_changes(self, what),
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        editor_state::warnings_of(self.base().instance_id())
    }
}

#[godot_api]
impl PortalDoorFollower3D {
    /// Emitted in each physics tick in which the door's progress has changed.
    #[signal]
    fn open_progress_changed();

    /// How far open the door is, from 0 (shut) to 1 (open). It is 1 if there is no door, or if the two poses are the
    /// same.
    #[func]
    fn get_open_progress(&self) -> f32 {
        self.progress().unwrap_or(1.0)
    }

    #[func]
    fn get_door(&self) -> Option<Gd<Node3D>> {
        alive(self.chosen_door)
    }

    #[func]
    fn set_door(&mut self, door: Option<Gd<Node3D>>) {
        self.chosen_door = door.map(|door| door.instance_id());
        self.wake();
    }

    #[func]
    fn set_closed_transform(&mut self, pose: Transform3D) {
        self.closed_transform = pose;
        self.wake();
    }

    #[func]
    fn set_open_transform(&mut self, pose: Transform3D) {
        self.open_transform = pose;
        self.wake();
    }

    #[func]
    fn get_store_closed_pose(&self) -> Callable {
        self.base().callable("_store_pose").bind(vslice!["closed_transform"])
    }

    #[func]
    fn get_store_open_pose(&self) -> Callable {
        self.base().callable("_store_pose").bind(vslice!["open_transform"])
    }

    #[func(gd_self)]
    fn _store_pose(mut this: Gd<Self>, property: StringName) {
        let Some(pose) = this.bind().watched().map(|door| door.get_transform().to_variant()) else { return };
        match in_editor().then(|| EditorInterface::singleton().get_editor_undo_redo()).flatten() {
            Some(mut history) => {
                history.create_action("Store door pose");
                history.add_do_property(&this, &property, &pose);
                history.add_undo_property(&this, &property, &this.get(&property));
                history.commit_action();
            }
            None => this.set(&property, &pose),
        }
    }
}

impl PortalDoorFollower3D {
    pub const UNUSABLE: &str = "It cannot tell shut from open. Make it a child of the node that moves, or set Door. Then \
        shut the door and press Store Closed Pose, and open it and press Store Open Pose.";

    /// The door: the `door` property, or else the parent. If `door` was set and has been freed, the parent does not
    /// replace it.
    pub fn watched(&self) -> Option<Gd<Node3D>> {
        match self.chosen_door {
            Some(_) => self.get_door(),
            // The first is quicker, but gives nothing for a node that is `top_level`.
            None => self.base().get_parent_node_3d().or_else(|| self.base().get_parent()?.try_cast().ok()),
        }
    }

    pub fn progress(&self) -> Option<f32> {
        let poses = DoorPoses { closed: to_affine(self.closed_transform), open: to_affine(self.open_transform) };
        poses.progress(to_affine(self.watched()?.get_transform()))
    }

    /// Starts polling the door in each tick, until it comes to rest.
    pub fn wake(&mut self) {
        self.pose = None;
        self.base_mut().set_notify_transform(true);
        // Internal processing is used, since an attached script's `_physics_process` would replace ours.
        self.base_mut().set_physics_process_internal(!in_editor());
    }

    /// Whether this node is a descendant of the door. Godot then notifies it of moves, so it need not poll a door at
    /// rest.
    fn rides_on_door(&self) -> bool {
        let mut carriers = std::iter::successors(self.base().get_parent_node_3d(), |node| node.get_parent_node_3d());
        self.watched().is_some_and(|door| carriers.any(|carrier| carrier == door))
    }

    /// Whether the door has moved since the last call. Queries use this, since the signal comes too late for one in the
    /// same tick.
    pub fn take_move(&mut self) -> bool {
        self.check_door();
        std::mem::take(&mut self.has_untaken_move)
    }

    /// Emits the signal if the progress has changed, and returns whether it has.
    pub fn check_door(&mut self) -> bool {
        let pose = self.watched().map(|door| door.get_transform());
        if std::mem::replace(&mut self.pose, pose) == pose && pose.is_some() {
            return false;
        }
        let progress = self.progress();
        if progress.is_none() && self.watched().is_some() {
            Subject::of(&self.to_gd()).warn_once("poses", || Self::UNUSABLE.to_owned());
        }
        let has_moved = std::mem::replace(&mut self.last_progress, progress) != progress;
        if has_moved {
            self.has_untaken_move = true;
            // Deferred, since this node is bound now and a handler may free it.
            self.base_mut().call_deferred("emit_signal", vslice![DOOR_SIGNAL]);
        }
        has_moved
    }
}
