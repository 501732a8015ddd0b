//! Lets a worker thread help with broadcasts that are queueing up.
//!
//! The worker has the colliders but not the scene. So it measures the straight lines between sounds and listeners that
//! share a zone or have none, which are the slowest, and each broadcast then finds those done.

use std::sync::{Arc, Weak};

use glam::Vec3;

use super::Propagator;
use crate::occlusion::Foreseen;
use crate::scene::{Carriers, ColliderSet, Colliders, Obstacles, Scene, World};
use crate::settings::Settings;
use crate::slots::Slot;
use crate::solver::{Queries, Query, QueryListener};
use crate::units::Decibels;

/// A sound to be broadcast, with the zone that it is in.
struct ForeseenSound {
    position: Vec3,
    zone: Option<Slot>,
    carriers: Carriers,
    range: f32,
    loudness: Decibels,
}

struct Ear {
    position: Vec3,
    zone: Option<Slot>,
    carriers: Carriers,
    threshold: Decibels,
}

/// Work for another thread. See [`Propagator::foresee`].
pub struct Foresight {
    colliders: Arc<ColliderSet>,
    settings: Settings,
    sources: Vec<ForeseenSound>,
    ears: Vec<Ear>,
    foreseen: Foreseen,
}

impl Propagator {
    /// Prepares work that makes these broadcasts quicker, and changes none of their answers. Each query comes with its
    /// sound's loudness, and each listener's floor is for a sound of 0 dB. `None` if a worker cannot help.
    pub fn foresee<'a>(
        &mut self,
        queries: impl Iterator<Item = (Query, Decibels)>,
        listeners: impl Iterator<Item = QueryListener<'a>>,
    ) -> Option<Foresight> {
        let Self { scene, obstacles, .. } = self;
        let has_mesh = obstacles.navigation.as_ref().is_some_and(|navigation| !navigation.is_empty());
        if has_mesh || obstacles.is_copying || obstacles.colliders.is_empty() {
            return None;
        }
        let source = |(Query { source, carriers: [carriers, _], range, .. }, loudness)| ForeseenSound {
            position: source,
            zone: scene.slot_at(source),
            carriers,
            range,
            loudness,
        };
        let ear = |QueryListener { position, floor, carriers, .. }| Ear {
            position,
            zone: scene.slot_at(position),
            carriers: Carriers::clone(carriers),
            threshold: floor,
        };
        Some(Foresight {
            colliders: obstacles.colliders.current(),
            settings: self.rules.settings,
            sources: queries.filter(|(query, _)| query.occluded && query.shape.is_none()).map(source).collect(),
            ears: listeners.map(ear).collect(),
            foreseen: self.queries.get_mut().tracer.foreseen.get_or_insert_default().clone(),
        })
    }

    /// Drops what workers have measured and no broadcast has used.
    pub fn forget_foresight(&mut self) {
        self.queries.get_mut().tracer.foreseen = None;
    }
}

impl Foresight {
    /// Does the work, from the last broadcast to the first, for as long as `wanted` lives.
    pub fn run(self, wanted: &Weak<()>) {
        let (scene, mut queries) = (Scene::default(), Queries::default());
        let obstacles = Obstacles { colliders: Colliders::of(self.colliders), ..Obstacles::default() };
        let world = World {
            scene: &scene,
            obstacles: &obstacles,
            settings: &self.settings,
            active: None,
            formula: None,
            is_real_time: false,
        };
        (queries.tracer.foreseen, queries.tracer.is_ahead) = (Some(self.foreseen), true);
        let is_wanted = || wanted.strong_count() > 0;
        for ForeseenSound { position, zone, carriers, range, loudness } in
            self.sources.into_iter().rev().take_while(|_| is_wanted())
        {
            let carriers = [carriers, Carriers::new()];
            let query = Query { reverberant: false, carriers, range, ..Query::between(position, position) };
            let ears = self.ears.iter().rev().filter(|ear| ear.zone == zone).enumerate();
            let listeners = ears.map(|(number, Ear { position, carriers, threshold, .. })| QueryListener {
                number,
                position: *position,
                floor: *threshold - loudness,
                carriers,
            });
            queries.broadcast(&world, &query, listeners, is_wanted, |_, _| ());
        }
    }
}
