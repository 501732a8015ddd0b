//! The game's colliders and navigation meshes, as the core sees them.

mod body;
mod copies;
mod grid;
mod navigation;
mod physics;
mod reader;
mod tree_watcher;
mod vehicles;

use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;
use godot::classes::{Engine, ProjectSettings, SceneTree, World3D};
use godot::prelude::*;
use propagation_core::scene::{Navigation, Obstacles, RayCaster};

use copies::ColliderCopies;
use navigation::NavigationMap;
use physics::Physics;

use crate::convert::alive;

/// Gives each core its obstacles: the physics engine, a copy of the colliders, and the navigation map.
pub struct ColliderSync {
    physics: Option<Rc<Physics>>,
    /// Whether physics runs on its own thread. It can then be queried only during a physics tick.
    is_threaded: bool,
    /// The copies are made when first needed, so a game with only zones and beds pays nothing for them.
    copies: Option<ColliderCopies>,
    /// Whether their changes, apart from the vehicles' moves, wait for the next tick.
    is_lent: bool,
}

impl Default for ColliderSync {
    fn default() -> Self {
        let threaded = ProjectSettings::singleton().get_setting_with_override("physics/3d/run_on_separate_thread");
        Self {
            physics: Some(Rc::new(Physics::new())),
            is_threaded: threaded.booleanize(),
            copies: None,
            is_lent: false,
        }
    }
}

impl ColliderSync {
    /// For the editor, whose physics engine does not run.
    pub fn without_physics() -> Self {
        Self { physics: None, ..Self::default() }
    }

    /// Starts to copy the colliders, so that they are ready by the first sound.
    pub fn start(&mut self, tree: Gd<SceneTree>, mask: u32) {
        self.copies.get_or_insert_with(|| ColliderCopies::start(tree, mask));
    }

    pub fn tick(&mut self, mask: u32) {
        let tick = Engine::singleton().get_physics_frames();
        self.copies.iter_mut().for_each(ColliderCopies::measure_vehicles);
        self.is_lent = self.copies.as_ref().is_some_and(|copies| copies.is_lent(tick));
        if let Some(copies) = self.copies.as_mut().filter(|_| !self.is_lent) {
            let take_flagged = || self.physics.as_ref().map(|physics| physics.take_flagged()).unwrap_or_default();
            copies.tick(tick, take_flagged);
            copies.reader.set_mask(mask);
            copies.reader.catch_up();
        }
    }

    /// Copies every collider that has yet to be, however long that takes.
    pub fn finish(&mut self, tree: Gd<SceneTree>, mask: u32) {
        let reader = &mut self.copies.get_or_insert_with(|| ColliderCopies::start(tree, mask)).reader;
        reader.set_mask(mask);
        reader.finish();
        self.is_lent = false;
    }

    /// Says where a world's listener is, since changes matter most there.
    pub fn follow_listener(&mut self, world: InstanceId, position: Vec3) {
        if let Some(copies) = &mut self.copies {
            copies.listeners.insert(world, position);
        }
    }

    /// Lets a world's core cast rays. That holds only until the game's code next runs, or this is called for another
    /// world.
    pub fn lend_to(&mut self, obstacles: &mut Obstacles, tree: Gd<SceneTree>, world: InstanceId, mask: u32) {
        let copies = self.copies.get_or_insert_with(|| ColliderCopies::start(tree, mask));
        copies.reader.set_mask(mask);
        if !self.is_lent {
            copies.reader.catch_up();
        }
        copies.follow_vehicles(world, &mut obstacles.vehicles);
        (obstacles.layers, obstacles.is_copying) = (mask, !copies.reader.is_done());
        obstacles.colliders = copies.reader.worlds.entry(world).or_default().clone();
        let world = alive::<World3D>(Some(world));
        let physics = self.physics.clone().filter(|_| !self.is_threaded || Engine::singleton().is_in_physics_frame());
        obstacles.live = physics.and_then(|physics| {
            physics.begin(world.as_ref()?.get_direct_space_state()?, mask);
            Some(physics as Rc<dyn RayCaster>)
        });
        if obstacles.live.is_none() {
            copies.follow_movers();
        }
        if obstacles.navigation.is_none() {
            let map = world.and_then(|world| NavigationMap::of(&world.upcast()));
            obstacles.navigation = map.map(|map| Arc::new(map) as Arc<dyn Navigation>);
        }
    }
}
