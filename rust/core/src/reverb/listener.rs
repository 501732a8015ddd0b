//! Keeps the reverb round the listener up to date, only as often as it has to.

use super::balance::Site;
use super::wet::Acoustics;
use crate::paths::Endpoint;
use crate::scene::RayStatistics;

/// Measured rooms are looked at again this often, for changes to their colliders or their formula.
const RESTLESS_SECONDS: f32 = 0.5;

#[derive(Default)]
pub(crate) struct ListenerAcoustics {
    pub acoustics: Acoustics,
    /// The scene's structure at the last solve.
    solved: Option<u64>,
    age: f32,
    rays: Option<RayStatistics>,
}

impl ListenerAcoustics {
    /// Has the next update solve. Until then nothing is heard, since the zones that the last solve met may go.
    pub fn outdate(&mut self) {
        (self.solved, self.acoustics.field.root) = (None, None);
    }

    /// It waits for a solve to be due, unless the listener has changed zone. Returns whether anything has changed.
    pub fn update(
        &mut self,
        site: &Site,
        (root, rays): (&Endpoint, Option<RayStatistics>),
        is_due: bool,
        dt: f32,
    ) -> bool {
        let (scene, field) = (site.terrain.scene, &mut self.acoustics.field);
        self.age += dt;
        let is_old = self.age >= RESTLESS_SECONDS;
        let must_solve = self.solved.zip(field.root).is_none_or(|(structure, before)| {
            let has_changed = || before != *root || (is_old && field.is_restless) || field.is_outdated(scene);
            structure != scene.structure || before.zone != root.zone || (is_due && has_changed())
        });
        if must_solve {
            field.solve(site, root, is_old);
            self.solved = Some(scene.structure);
        }
        let is_refresh = is_old && is_due;
        let has_new_rays =
            std::mem::replace(&mut self.rays, rays) != rays || (rays.is_some() && (is_refresh || must_solve));
        if has_new_rays {
            self.acoustics.surround(rays, site);
        }
        self.age = if is_refresh { 0.0 } else { self.age };
        must_solve || has_new_rays
    }
}
