//! The energy balances that queries keep, apart from the player's.

use super::lazy_reverb::ReverbInput;
use crate::occlusion::SurveyCache;
use crate::paths::{Endpoint, EndpointPair};
use crate::reverb::{Acoustics, Decays, Wet};
use crate::scene::{Carriers, Scene, World};

/// What an energy balance was solved for.
#[derive(Clone, Copy, PartialEq)]
struct BalanceKey {
    root: Endpoint,
    scene_revision: u64,
    /// It counts only if the balance reached a measured room.
    colliders_revision: u64,
}

pub(super) struct QueryReverb {
    /// Solved from the root of the search, and shared by all the queries from there.
    pub at_root: Acoustics,
    /// `at_root` is stale when this changes, and in each new tick if it reached a measured room.
    key: Option<BalanceKey>,
    /// The decay times that go with `at_root`, which are found when an answer first needs them.
    decays: Decays,
    has_decays: bool,
    /// Solved from one query's listener, for when zones do not hold both endpoints.
    at_listener: Acoustics,
    surveys: SurveyCache,
}

impl QueryReverb {
    pub fn new() -> Self {
        Self {
            at_root: Acoustics::for_queries(),
            key: None,
            decays: Decays::default(),
            has_decays: false,
            at_listener: Acoustics::for_queries(),
            surveys: SurveyCache::default(),
        }
    }

    /// A measured room's formula may be a script, which can give another answer in each tick.
    pub fn next_tick(&mut self) {
        self.key.take_if(|_| self.at_root.balance.has_measured_room);
    }

    pub fn solve_from(&mut self, world: &World, root: &Endpoint) {
        let (scene_revision, colliders_revision) = (world.scene.revision, world.obstacles.colliders.revision());
        let key = BalanceKey { root: *root, scene_revision, colliders_revision };
        let is_current = |old: BalanceKey| {
            old == key || (!self.at_root.balance.has_measured_room && BalanceKey { colliders_revision, ..old } == key)
        };
        if !self.key.is_some_and(is_current) {
            self.at_root.balance.solve(world, root, true);
            (self.key, self.has_decays) = (Some(key), false);
        }
    }

    /// Where to read the reverb between two endpoints. [`Self::solve_from`] must have been called for their root.
    pub fn input<'a>(&'a mut self, world: &World, endpoints: EndpointPair<'a>, carriers: &Carriers) -> ReverbInput<'a> {
        if uses_zones(world.scene, endpoints) {
            return ReverbInput { acoustics: &self.at_root, far: endpoints.outwards()[1] };
        }
        // The player would hear this sound ring in the place round the listener. A query must agree with that,
        // whichever endpoint it is searched from.
        let EndpointPair { source, listener, .. } = endpoints;
        self.at_listener.balance.solve(world, listener, true);
        let rays = Acoustics::uses_rays(world.scene, listener, Some(source))
            .then(|| self.surveys.at(listener.position, carriers, &world.obstacles.colliders, world.settings));
        self.at_listener.set_surroundings(rays.flatten(), world);
        ReverbInput { acoustics: &self.at_listener, far: source }
    }

    /// The seconds that a reverb read from the last [`Self::input`] takes to fall 60 dB, or 0 if it is inaudible.
    pub fn decay(&mut self, scene: &Scene, endpoints: EndpointPair, wet: &Wet) -> f32 {
        if !wet.level().is_audible() {
            return 0.0;
        }
        if !uses_zones(scene, endpoints) {
            return self.at_listener.decay(scene, wet, None);
        }
        if !std::mem::replace(&mut self.has_decays, true) {
            self.decays.follow(&self.at_root.balance);
        }
        self.at_root.decay(scene, wet, Some(&self.decays))
    }
}

fn uses_zones(scene: &Scene, endpoints: EndpointPair) -> bool {
    let [root, far] = endpoints.outwards();
    far.zone.is_some() && !Acoustics::uses_rays(scene, root, Some(far))
}
