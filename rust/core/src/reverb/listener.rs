//! Keeps the energy balance round the listener up to date, solving it only when it is stale.

use super::acoustics::Acoustics;
use crate::paths::Endpoint;
use crate::scene::{RayStatistics, Scene, World};

/// Measured rooms are checked at this interval for changes to their colliders or their formula.
const REMEASURE_SECONDS: f32 = 0.5;

#[derive(Default)]
pub(crate) struct ListenerAcoustics {
    pub acoustics: Acoustics,
    /// The scene's structure at the last solve.
    solved: Option<u64>,
    age: f32,
    rays: Option<RayStatistics>,
}

impl ListenerAcoustics {
    /// Makes the next update solve. Until then no reverb is heard, because the zones of the last solve may have been
    /// removed.
    pub fn invalidate(&mut self) {
        (self.solved, self.acoustics.balance.root) = (None, None);
    }

    /// Whether no zone or portal has been added or removed since the last solve.
    pub fn is_solved_for(&self, scene: &Scene) -> bool {
        self.solved == Some(scene.structure)
    }

    /// Does what an update that was due would have done. Returns whether anything changed.
    pub fn catch_up(&mut self, world: &World, root: &Endpoint) -> bool {
        self.solved.is_some() && self.update(world, root, self.rays, true, 0.0)
    }

    /// Solves again if the balance is stale and `is_due`, or at once if the listener has changed zone. Returns whether
    /// anything changed.
    pub fn update(
        &mut self,
        world: &World,
        root: &Endpoint,
        rays: Option<RayStatistics>,
        is_due: bool,
        dt: f32,
    ) -> bool {
        let (scene, balance) = (world.scene, &mut self.acoustics.balance);
        self.age += dt;
        let is_old = self.age >= REMEASURE_SECONDS;
        let must_solve = self.solved.zip(balance.root).is_none_or(|(structure, before)| {
            let has_changed = || before != *root || (is_old && balance.has_measured_room) || balance.is_outdated(scene);
            structure != scene.structure || before.zone != root.zone || (is_due && has_changed())
        });
        if must_solve {
            balance.solve(world, root, is_old);
            self.solved = Some(scene.structure);
        }
        let is_refresh = is_old && is_due;
        let has_new_rays =
            std::mem::replace(&mut self.rays, rays) != rays || (rays.is_some() && (is_refresh || must_solve));
        if has_new_rays {
            self.acoustics.set_surroundings(rays, world);
        }
        self.age = if is_refresh { 0.0 } else { self.age };
        must_solve || has_new_rays
    }
}
