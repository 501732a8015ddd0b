//! `AudioZoneBaker3D`.

use std::time::Duration;

use godot::classes::notify::Node3DNotification;
use godot::prelude::*;
use propagation_bake::{CELL_METERS, DEFAULT_CELL_METERS};

use super::bake::{Bake, BakeOrder, MISPLACED};
use super::dialog::Dialog;
use super::placing::BakeCounts;
use super::worker::{BakeSettings, FailureMessage};
use crate::autoload::in_editor;
use crate::background::is_real_time;
use crate::drawing::Outline;
use crate::input::Subject;
use crate::resources::exact;
use crate::solids::GeometrySource;

/// How long `bake_async` may spend reading or placing nodes in one frame.
fn frame_budget() -> Option<Duration> {
    is_real_time().then_some(Duration::from_micros(1500))
}

/// Finds a level's rooms and openings, and makes an `AudioZone3D` or an `AudioPortal3D` of each.
///
/// Add it to the level's root node and press **Bake**, or turn on `bake_on_ready`. It reads the geometry under its
/// parent, and makes ordinary nodes as its own children. Baking again keeps their names and what you have set on them,
/// and leaves alone any that you have placed, moved or reshaped yourself.
///
/// Moving bodies are left out. A door or a pane that is a separate node becomes one of its portal's `leaves`. If one is
/// missed, put it in the group `audio_door`. Put anything that should not count in the group `audio_bake_ignore`.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct AudioZoneBaker3D {
    /// An inspector button that bakes, with a progress bar. The bake can be cancelled, and undone.
    #[var(no_set, get, usage_flags = [EDITOR], hint = TOOL_BUTTON, hint_string = "Bake,Bake")]
    bake_button: PhantomVar<Callable>,
    /// Bakes in the background when the game loads the level, after every node's `_ready` has run. The game plays on
    /// meanwhile, and the sound crossfades when the zones arrive.
    #[export]
    bake_on_ready: bool,
    /// The size of the cells that the level is sampled in. An opening must be three cells wide, and a gap narrower than
    /// one cell counts as shut. Halving the size takes about eight times the memory and the time.
    #[export(range = (0.05, 2.0, 0.01, suffix = "m"))]
    #[var(set)]
    #[init(val = exact(DEFAULT_CELL_METERS))]
    cell_size: f64,
    /// Which geometry the bake reads: one of the `GEOMETRY_SOURCE_` constants.
    #[export(enum = (Automatic, Colliders, Meshes, Both))]
    #[var(set)]
    geometry_source: i64,
    /// The physics layers whose colliders the bake reads.
    #[export(flags_3d_physics)]
    #[init(val = u32::MAX)]
    collision_mask: u32,
    /// Treats walled places that have no ceiling as rooms, and not as courtyards. Turn it on for a top-down game, and
    /// put an `AudioListener3D` on the player, since a camera above the walls is outdoors.
    #[export]
    open_topped_rooms: bool,
    /// Draws each zone's shapes and centre in a colour of its own, and each portal's opening in white, through walls.
    /// It works in the editor and in a game.
    #[export]
    show_zones: bool,
    /// The bake that is under way, while it rests between two frames.
    bake: Option<Bake>,
    dialog: Option<Dialog>,
    outline: Option<Outline>,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for AudioZoneBaker3D {
    fn on_notification(&mut self, what: Node3DNotification) {
        match what {
            Node3DNotification::ENTER_TREE => self.keep_polling(),
            Node3DNotification::READY if self.bake_on_ready && !in_editor() => {
                self.base_mut().call_deferred("_bake_if_loaded", &[]);
            }
            Node3DNotification::EXIT_TREE => {
                self.base().get_tree().disconnect("process_frame", &self.base().callable("_poll"));
                self.outline = None;
                // A level that leaves before its bake is done bakes when it comes back.
                if self.bake_on_ready && self.is_baking() && !in_editor() {
                    self.base_mut().request_ready();
                }
                self.cancel();
                if self.bake.take().is_some() {
                    self.base_mut().call_deferred("emit_signal", vslice!["bake_finished", false]);
                }
            }
            _ => {}
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        let is_root = self.base().get_tree().get_edited_scene_root().is_some_and(|root| root == self.to_gd().upcast());
        is_root.then(|| GString::from(MISPLACED)).into_iter().collect()
    }
}

#[godot_api]
impl AudioZoneBaker3D {
    /// For `geometry_source`: colliders, or meshes if the colliders hold no room.
    #[constant]
    const GEOMETRY_SOURCE_AUTOMATIC: i64 = 0;
    /// For `geometry_source`: static bodies, and the collision of CSG and `GridMap` nodes.
    #[constant]
    const GEOMETRY_SOURCE_COLLIDERS: i64 = 1;
    /// For `geometry_source`: visible `MeshInstance3D`, `MultiMeshInstance3D`, CSG and `GridMap` nodes.
    #[constant]
    const GEOMETRY_SOURCE_MESHES: i64 = 2;
    /// For `geometry_source`: colliders and meshes together, for a level whose ceilings have no collision.
    #[constant]
    const GEOMETRY_SOURCE_BOTH: i64 = 3;

    /// Emitted in each frame in which `bake_async` has made progress. `done` is from 0 to 1.
    #[signal]
    fn bake_progress(done: f64);

    /// Emitted when a bake ends. If it has succeeded, the zones and portals are in place. If it has failed or been
    /// cancelled, nothing has changed, unless the baker left the tree in the middle of placing them.
    #[signal]
    fn bake_finished(succeeded: bool);

    /// Bakes now, blocking until it is done, and returns whether it succeeded. It replaces a bake that is under way.
    #[func(gd_self)]
    fn bake(this: Gd<Self>) -> bool {
        let report = Self::new_bake(&this, 0, true).run(None);
        report.is_some_and(|report| Self::end(this, report))
    }

    /// Bakes the level on a worker thread, while the old zones keep working. `bake_finished` always follows, and never
    /// before this returns. Calling it during a bake restarts the bake, and the signal comes only once. A large level
    /// is read over several frames, and its new nodes are placed over several more.
    #[func(gd_self)]
    fn bake_async(mut this: Gd<Self>) {
        Self::start(this.clone(), 1);
        if !this.is_inside_tree() {
            this.call_deferred("_poll", &[]);
        }
    }

    /// Stops the bake that is under way, if there is one. `bake_finished` follows at the end of the frame. A bake that
    /// has begun to place its nodes goes on to the end.
    #[func]
    fn cancel(&mut self) {
        self.dialog = None;
        if self.bake.take_if(|bake| !bake.is_placing()).is_some() {
            self.base_mut().call_deferred("emit_signal", vslice!["bake_finished", false]);
        }
    }

    /// Whether a bake is under way.
    #[func]
    fn is_baking(&self) -> bool {
        self.bake.is_some()
    }

    #[func]
    fn set_cell_size(&mut self, value: f64) {
        let range = exact(*CELL_METERS.start())..=exact(*CELL_METERS.end());
        Subject::of(&self.to_gd()).set("cell_size", &mut self.cell_size, value, range);
    }

    #[func]
    fn set_geometry_source(&mut self, value: i64) {
        let range = Self::GEOMETRY_SOURCE_AUTOMATIC..=Self::GEOMETRY_SOURCE_BOTH;
        Subject::of(&self.to_gd()).set_count("geometry_source", &mut self.geometry_source, value, range);
    }

    #[func]
    fn get_bake_button(&self) -> Callable {
        self.base().callable("_bake_with_dialog")
    }

    #[func(gd_self)]
    fn _bake_with_dialog(mut this: Gd<Self>) {
        Self::start(this.clone(), 0);
        this.bind_mut().dialog = None;
        let dialog = in_editor().then(|| Dialog::open(&this.callable("cancel")));
        this.bind_mut().dialog = dialog;
    }

    /// The level may have been taken out of the tree again in the frame in which it became ready.
    #[func(gd_self)]
    fn _bake_if_loaded(mut this: Gd<Self>) {
        if this.is_inside_tree() { Self::bake_async(this) } else { this.request_ready() }
    }

    #[func(gd_self)]
    fn _poll(mut this: Gd<Self>) {
        this.bind_mut().draw();
        let bake = this.bind_mut().bake.take();
        bake.into_iter().for_each(|bake| Self::go_on(this.clone(), bake));
    }
}

impl AudioZoneBaker3D {
    /// Polls from the tree's `process_frame` signal, which keeps coming while the game is paused for a loading screen.
    fn keep_polling(&self) {
        let (mut tree, poll) = (self.base().get_tree(), self.base().callable("_poll"));
        if !tree.is_connected("process_frame", &poll) {
            tree.connect("process_frame", &poll);
        }
    }

    fn new_bake(this: &Gd<Self>, spare_threads: usize, waits: bool) -> Bake {
        // The last one is stopped first, so that the two do not compete for the cores.
        this.clone().bind_mut().bake = None;
        let baker = this.bind();
        let (source, fallback) = match baker.geometry_source {
            Self::GEOMETRY_SOURCE_AUTOMATIC => (GeometrySource::Colliders, Some(GeometrySource::Meshes)),
            Self::GEOMETRY_SOURCE_COLLIDERS => (GeometrySource::Colliders, None),
            Self::GEOMETRY_SOURCE_MESHES => (GeometrySource::Meshes, None),
            _ => (GeometrySource::Both, None),
        };
        let settings = BakeSettings { cell: baker.cell_size as f32, open_topped_rooms: baker.open_topped_rooms };
        let mask = baker.collision_mask;
        Bake::new(BakeOrder { baker: this.clone().upcast(), source, fallback, mask, settings, spare_threads, waits })
    }

    /// Starts a bake that goes on in each frame. It begins to read the level, and never ends in this call.
    fn start(mut this: Gd<Self>, spare_threads: usize) {
        let mut bake = Self::new_bake(&this, spare_threads, false);
        bake.run(frame_budget());
        this.bind_mut().bake = Some(bake);
    }

    /// Gives a bake this frame's time. It is out of the node meanwhile, since it runs the game's code.
    fn go_on(mut this: Gd<Self>, mut bake: Bake) {
        if let Some(report) = bake.run(frame_budget()) {
            Self::end(this, report);
            return;
        }
        // A script that was notified of the new nodes may have freed or removed the baker, or started another bake.
        if !this.is_instance_valid() || this.bind().is_baking() {
            return;
        }
        if !this.is_inside_tree() {
            this.emit_signal("bake_finished", vslice![false]);
            return;
        }
        let progress = bake.take_progress();
        this.bind_mut().bake = Some(bake);
        if let Some(done) = progress {
            this.bind().dialog.iter().for_each(|dialog| dialog.show(done));
            this.emit_signal("bake_progress", vslice![done]);
        }
    }

    fn end(mut this: Gd<Self>, report: Result<BakeCounts, FailureMessage>) -> bool {
        // A script that was notified of the new nodes may have freed the baker.
        if this.is_instance_valid() {
            let message = match &report {
                Ok(BakeCounts { rooms, portals }) => format!("Baked {rooms} zones and {portals} portals."),
                Err(FailureMessage { topic, text: message }) => {
                    Subject::of(&this).warn_once(topic, || format!("Nothing was baked. {message}"));
                    message.clone()
                }
            };
            let dialog = this.bind_mut().dialog.take();
            dialog.into_iter().for_each(|dialog| dialog.close(&message, report.is_ok()));
            this.emit_signal("bake_finished", vslice![report.is_ok()]);
        }
        report.is_ok()
    }

    fn draw(&mut self) {
        let is_shown = self.show_zones && self.base().is_visible_in_tree();
        let Some(world) = is_shown.then(|| self.base().get_world_3d()).flatten() else {
            self.outline = None;
            return;
        };
        let baker = self.base().clone();
        let children = || baker.get_children().iter_shared().filter_map(|child| child.try_cast().ok()).collect();
        self.outline.get_or_insert_with(|| Outline::new(&world)).follow(children);
    }
}
