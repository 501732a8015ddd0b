//! One bake from start to end: it reads the level, waits for the worker, and places the nodes.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use glam::Affine3A;
use godot::prelude::*;
use propagation_bake::{Plan, Refusal};
use propagation_core::geometry::is_usable_point;

use super::checksum;
use super::geometry::{self, Geometry};
use super::placing::{self, BakeCounts};
use super::worker::{BakeSettings, Failure, FailureMessage, Worker, not_in_meters};
use crate::convert::placement;
use crate::input::Subject;
use crate::pace::{Pace, Paced, pause};
use crate::solids::{GeometrySource, SolidReader};

pub(super) const MISPLACED: &str = "It bakes what is under its parent, so it needs a parent in the scene tree and a finite \
    transform with no scale of 0. Add it to the level's root node.";
const NO_ROOMS: &str = "It found no rooms. A room needs a floor, walls and a ceiling. Check Collision Mask and \
    Geometry Source, and turn on Open Topped Rooms if the rooms have no ceilings.";

/// What a baker asks for.
pub(super) struct BakeOrder {
    pub baker: Gd<Node3D>,
    pub source: GeometrySource,
    /// What to bake instead, if `source` holds no room.
    pub fallback: Option<GeometrySource>,
    pub mask: u32,
    pub settings: BakeSettings,
    /// How many cores to leave to the game.
    pub spare_threads: usize,
    /// Whether it blocks until the worker is done. If not, it pauses.
    pub waits: bool,
}

#[derive(Default)]
struct Status {
    /// The share of the worker's job that is done.
    done: Cell<f32>,
    is_placing: Cell<bool>,
}

/// Dropping it stops the bake. It must not be run after its baker has left the tree.
pub(super) struct Bake {
    steps: Paced<Result<BakeCounts, FailureMessage>>,
    status: Rc<Status>,
    reported_progress: f32,
}

impl Bake {
    pub fn new(order: BakeOrder) -> Self {
        let status = Rc::<Status>::default();
        let shared = status.clone();
        Self {
            steps: Paced::new(async move |pace| order.carry_out(pace, &shared).await),
            status,
            reported_progress: 0.0,
        }
    }

    /// See [`Paced::run`].
    pub fn run(&mut self, budget: Option<Duration>) -> Option<Result<BakeCounts, FailureMessage>> {
        self.steps.run(budget)
    }

    pub fn is_placing(&self) -> bool {
        self.status.is_placing.get()
    }

    /// The share that is done, if that has grown since the last call.
    pub fn take_progress(&mut self) -> Option<f32> {
        let done = Some(self.status.done.get()).filter(|&done| done > self.reported_progress)?;
        self.reported_progress = done;
        Some(done)
    }
}

/// A level that has been read.
struct LevelReading {
    geometry: Geometry,
    /// From the bake's space to the baker's.
    to_baker: Affine3A,
}

impl BakeOrder {
    async fn carry_out(self, pace: Pace, status: &Status) -> Result<BakeCounts, FailureMessage> {
        let Some(mut reading) = self.read(self.source, &pace).await else {
            self.let_frame_pass().await;
            return Err(FailureMessage { topic: "bake place", text: MISPLACED.to_owned() });
        };
        let (mut outcome, subject) = (self.make_plan(&reading.geometry, status).await, || Subject::of(&self.baker));
        let is_roomless = outcome
            .as_ref()
            .map_or_else(|failure| matches!(failure, Failure::Refused(Refusal::Empty)), |plan| plan.rooms.is_empty());
        if let Some(source) = self.fallback.filter(|_| is_roomless)
            && let Some(second) = self.read(source, &pace).await
        {
            second.geometry.omissions.warn(subject());
            if !second.geometry.solids.is_empty() {
                (outcome, reading) = (self.make_plan(&second.geometry, status).await, second);
            }
        }
        reading.geometry.omissions.warn(subject());
        let plan = outcome.map_err(|failure| failure.describe())?;
        let had_rooms = || self.baker.get_children().iter_shared().any(|child| child.has_meta(checksum::SHAPE));
        if plan.rooms.is_empty() && !had_rooms() {
            let text =
                plan.odd_headroom.map_or(NO_ROOMS.to_owned(), |it| format!("It found no rooms. {}", not_in_meters(it)));
            return Err(FailureMessage { topic: "bake rooms", text });
        }
        plan.odd_headroom.into_iter().for_each(|it| subject().warn_once("bake scale", || not_in_meters(it)));
        status.is_placing.set(true);
        Ok(placing::place(self.baker, plan, reading.geometry, reading.to_baker, pace).await)
    }

    /// `None` if the baker is misplaced.
    async fn read(&self, source: GeometrySource, pace: &Pace) -> Option<LevelReading> {
        let baker = &self.baker;
        let is_edited_root = |tree: Gd<SceneTree>| tree.get_edited_scene_root() == Some(baker.clone().upcast());
        let root = baker.get_parent().filter(|_| baker.is_inside_tree() && !is_edited_root(baker.get_tree()))?;
        // The bake's axes are the world's, since it needs to know which way is up.
        let place = placement(baker);
        let to_bake = Affine3A::from_translation((-place.translation).into());
        let to_baker = Some((to_bake * place).inverse())
            .filter(|it| it.is_finite() && is_usable_point(place.translation.into()))?;
        let level_now = || root.clone().try_cast::<Node3D>().map_or(Affine3A::IDENTITY, |level| placement(&level));
        let level_then = level_now();
        let to_bake_now = || match level_now() {
            now if now == level_then => to_bake,
            now => to_bake * level_then * now.inverse(),
        };
        let solids = if self.waits { SolidReader::default() } else { SolidReader::paced(pace.clone()) };
        Some(LevelReading {
            geometry: geometry::read(&root, source, self.mask, &to_bake_now, solids, pace).await,
            to_baker,
        })
    }

    async fn make_plan(&self, geometry: &Geometry, status: &Status) -> Result<Plan, Failure> {
        let worker = Worker::start(geometry, self.settings, self.spare_threads);
        self.let_frame_pass().await;
        while !self.waits && !worker.is_finished() {
            status.done.set(worker.done());
            pause().await;
        }
        worker.wait()
    }

    /// Keeps a bake that does not wait from ending in the call that starts it.
    async fn let_frame_pass(&self) {
        if !self.waits {
            pause().await;
        }
    }
}
