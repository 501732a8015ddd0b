//! Reads bodies into the copies of their worlds' colliders, a section at a time and a bounded amount in each tick.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use glam::Affine3A;
use godot::classes::{CsgShape3D, SceneTree};
use godot::prelude::*;
use propagation_core::geometry::CollisionShape;
use propagation_core::scene::{BodyId, BodyKind, Colliders, SectionId};

use super::body;
use super::grid::{self, Grid, Listing};
use super::tree_watcher::TreeWatcher;
use crate::background::Promise;
use crate::convert::{alive, placement, to_core_id, world_of};
use crate::solids::ShapeCache;

/// What each kind of work takes from a tick's budget. One is about a microsecond.
const VISIT_COST: usize = 2;
const BODY_COST: usize = 5;
const SHAPE_COST: usize = 5;
const CHUNK_COST: usize = 60;
const CELL_COST: usize = 1;
const LARGE_LIST_COST: usize = 2000;
const LISTED_PORTION_COST: usize = 50;

pub(super) struct TrackedBody {
    pub node: Gd<Node3D>,
    pub world: InstanceId,
    pub transform: Affine3A,
    /// The first round in which it is worth polling again.
    pub next_poll: u64,
    kind: BodyKind,
    /// The sections that have parts.
    sections: BTreeSet<SectionId>,
    /// The section that was last polled in rotation.
    last_polled: SectionId,
    pub grid: Option<Box<Grid>>,
}

impl TrackedBody {
    /// The next of its sections in rotation.
    pub fn next_section(&mut self) -> Option<SectionId> {
        let mut later = self.sections.range(self.last_polled..).filter(|&&section| section != self.last_polled);
        self.last_polled = *later.next().or(self.sections.first())?;
        Some(self.last_polled)
    }
}

type PendingShapes = Vec<Promise<Arc<CollisionShape>>>;

pub(super) struct BodyReader {
    pub worlds: BTreeMap<InstanceId, Colliders>,
    pub tracked: BTreeMap<InstanceId, TrackedBody>,
    /// The bodies that have turned out not to be static, and the grids that are large, for the caller to take.
    pub new_movers: Vec<InstanceId>,
    pub new_large_grids: Vec<InstanceId>,
    tree_watcher: TreeWatcher,
    shape_cache: ShapeCache,
    /// The grids whose chunks are being added to `due`.
    listings: Vec<(InstanceId, Listing)>,
    /// The sections that are new, or that belong to a body which has changed.
    due: BTreeSet<(InstanceId, SectionId)>,
    /// The chunks of large grids that lie near a change.
    pub suspect: BTreeSet<(InstanceId, SectionId)>,
    /// Those that wait for the worker, in its order, each with the shapes that it waits for.
    waiting: VecDeque<(InstanceId, SectionId, PendingShapes)>,
    /// New CSG nodes are read once more in the next tick, since Godot builds them at the end of the frame.
    new_csg: Vec<InstanceId>,
    mask: u32,
    /// What is left of this tick's budget.
    budget: usize,
}

impl BodyReader {
    pub fn start(tree: Gd<SceneTree>, mask: u32, budget: usize) -> Self {
        let (worlds, tracked, new_movers, new_large_grids, due, suspect, waiting, new_csg) = Default::default();
        let (tree_watcher, shape_cache) = (TreeWatcher::start(tree), ShapeCache::for_rays());
        Self {
            worlds,
            tracked,
            new_movers,
            new_large_grids,
            tree_watcher,
            shape_cache,
            listings: Vec::new(),
            due,
            suspect,
            waiting,
            new_csg,
            mask,
            budget,
        }
    }

    pub fn begin_tick(&mut self, budget: usize) {
        self.budget = budget;
        self.due.extend(self.new_csg.drain(..).map(|id| (id, SectionId::default())));
    }

    /// Whether every collider that is known to have changed has been read.
    pub fn is_done(&self) -> bool {
        self.tree_watcher.is_idle() && self.listings.is_empty() && self.due.is_empty() && self.waiting.is_empty()
    }

    pub fn set_mask(&mut self, mask: u32) {
        if std::mem::replace(&mut self.mask, mask) != mask {
            self.tree_watcher.mark_changed(self.tracked.keys().copied());
        }
    }

    /// Reads what has changed, until the budget is spent.
    pub fn catch_up(&mut self) {
        while self.budget > 0 && self.step() {}
    }

    /// Reads all that has changed, and waits for the worker.
    pub fn finish(&mut self) {
        loop {
            while self.step() {}
            let Some((.., shapes)) = self.waiting.front() else { return };
            shapes.iter().for_each(|shape| _ = shape.wait());
        }
    }

    /// Does one piece of work. Returns false if there is none to do now.
    fn step(&mut self) -> bool {
        if let Some((id, section, _)) =
            self.waiting.pop_front_if(|(.., shapes)| shapes.iter().all(|shape| shape.get().is_some()))
        {
            self.read_section(id, section);
        } else if self.tree_watcher.visit_next() {
            self.spend(VISIT_COST);
        } else if let Some(id) = self.tree_watcher.pop_changed() {
            self.read_body(id);
        } else if let Some((id, mut listing)) = self.listings.pop() {
            let chunks = listing.next_chunks();
            self.listings.extend((!chunks.is_empty()).then_some((id, listing)));
            self.spend(LISTED_PORTION_COST);
            self.due.extend(chunks.into_iter().map(|chunk| (id, chunk)));
        } else if let Some((id, section)) = self.due.pop_first() {
            self.read_section(id, section);
        } else if let Some((id, chunk)) = self.suspect.pop_first() {
            self.poll_chunk(id, chunk);
        } else {
            return false;
        }
        true
    }

    /// Looks for a change that nothing has reported: in a grid's settings and a small one's cells, or in the next
    /// section of any other body.
    pub fn poll(&mut self, id: InstanceId) {
        let Some(tracked) = self.tracked.get_mut(&id).filter(|tracked| tracked.node.is_instance_valid()) else {
            return;
        };
        match &mut tracked.grid {
            Some(grid) => {
                let Some(listing) = grid.list_if_changed(self.mask) else { return };
                if grid.is_large() {
                    self.new_large_grids.push(id);
                    self.budget = self.budget.saturating_sub(LARGE_LIST_COST);
                }
                self.listings.push((id, listing));
                self.due.extend(tracked.sections.iter().map(|&it| (id, it)));
            }
            None => {
                let mut later = body::sections_of(&tracked.node).filter(|&section| section > tracked.last_polled);
                let section = later.next().unwrap_or_default();
                tracked.last_polled = section;
                if self.read_section(id, section) {
                    self.queue_sections(id);
                    self.due.remove(&(id, section));
                }
            }
        }
    }

    /// Reads a chunk of a grid. If it has changed, those round it are read soon.
    pub fn poll_chunk(&mut self, id: InstanceId, section: SectionId) {
        if self.read_section(id, section) {
            self.suspect.extend(grid::around(section).filter(|&other| other != section).map(|other| (id, other)));
        }
    }

    pub fn clean_up(&mut self) {
        self.shape_cache.remove_unused();
        self.worlds.retain(|world, _| world.lookup_validity());
    }

    fn spend(&mut self, cost: usize) {
        self.budget = self.budget.saturating_sub(cost);
    }

    /// Follows a body that has entered or left the tree, or that has gained or lost a shape.
    fn read_body(&mut self, id: InstanceId) {
        self.spend(BODY_COST);
        let node = alive::<Node3D>(Some(id));
        let world = node.as_ref().and_then(world_of);
        if let Some(left) = self.tracked.get(&id).map(|tracked| tracked.world).filter(|&before| Some(before) != world) {
            self.worlds.entry(left).or_default().remove(BodyId(to_core_id(id)));
            self.tracked.remove(&id);
        }
        let Some((node, world)) = node.zip(world) else { return };
        self.new_csg.extend(node.is_dynamic_class_of::<CsgShape3D>().then_some(id));
        let (next_poll, kind, sections, last_polled) = Default::default();
        let new = || TrackedBody {
            transform: placement(&node),
            grid: Grid::of(&node),
            node,
            world,
            next_poll,
            kind,
            sections,
            last_polled,
        };
        match self.tracked.entry(id).or_insert_with(new).grid {
            Some(_) => self.poll(id),
            None => self.queue_sections(id),
        }
    }

    /// Queues the sections that a body other than a grid has now, and those that it had.
    fn queue_sections(&mut self, id: InstanceId) {
        if let Some(tracked) = self.tracked.get(&id) {
            self.due
                .extend(body::sections_of(&tracked.node).chain(tracked.sections.iter().copied()).map(|it| (id, it)));
        }
    }

    /// Returns whether the section has changed.
    fn read_section(&mut self, id: InstanceId, section: SectionId) -> bool {
        let Some(tracked) = self.tracked.get_mut(&id).filter(|tracked| tracked.node.is_instance_valid()) else {
            return false;
        };
        let (body, costs) = match &mut tracked.grid {
            Some(grid) => (grid.read(section, &mut self.shape_cache), [CHUNK_COST, CELL_COST]),
            None => (body::read(&tracked.node, section, self.mask, &mut self.shape_cache), [BODY_COST, SHAPE_COST]),
        };
        self.budget = self.budget.saturating_sub(costs[0] + costs[1] * body.parts.len());
        if !self.shape_cache.awaited.is_empty() {
            self.waiting.push_back((id, section, std::mem::take(&mut self.shape_cache.awaited)));
            return false;
        }
        if std::mem::replace(&mut tracked.kind, body.kind) != body.kind {
            self.new_movers.push(id);
        }
        match body.parts.is_empty() {
            true => tracked.sections.remove(&section),
            false => tracked.sections.insert(section),
        };
        let colliders = self.worlds.entry(tracked.world).or_default();
        colliders.set(BodyId(to_core_id(id)), section, body, placement(&tracked.node))
    }
}
