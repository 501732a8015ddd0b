//! Gives the reasons for an answer.

use glam::Vec3;

use super::{Hearing, Question, World};
use crate::Decibels;
use crate::inspect::{Account, Cause, Item, Trail};
use crate::route::{Pair, Shared, Terrain, one_per_opening};
use crate::scene::Sound;

impl Hearing {
    /// The answer for one sound, with its reasons.
    pub fn account(&mut self, world: World, sound: &Sound, listener: Vec3) -> Option<Account> {
        let reception = self.answer(World { scene: world.scene, ..world }, &Question::about(sound, listener))?;
        let (([source, listener], wet), scene) = (self.answered?, &*world.scene);
        let terrain = Terrain { scene, active: None, settings: &world.settings };
        let pair = Pair { source: &source, listener: &listener, shared: Shared::Source };
        let routes: Vec<_> = one_per_opening(self.routes.found()).copied().collect();
        let (loudest, home) = (routes.first()?, source.zone.filter(|_| world.settings.enabled));
        let zone_volume = home.map_or(Decibels::UNITY, |_| source.zone_volume(scene));
        let mut items = Vec::from_iter(home.map(|zone| Item::of(Cause::Home(scene.zones.id(zone)), zone_volume)));
        items.extend(self.routes.itemize(&terrain, pair, loudest));
        let others = Item { cause: Cause::OtherRoutes, gain: Decibels::UNITY, cutoff: reception.cutoff };
        items.extend((routes.len() > 1).then_some(others));
        let reverb = loudest.level().and(wet.level()) - loudest.level();
        items.push(Item::of(Cause::Reverb(reception.decay), reverb));

        let (Sound { attenuation, volume, .. }, length) = (sound, loudest.arrival.length);
        let dry = (attenuation.level(*volume, length) + loudest.arrival.gain).min(attenuation.max_level);
        let heard = dry.and(wet.level() + attenuation.reverb_gain(*volume, length, wet.at_source)) + zone_volume;
        let trail = |route| Trail { points: self.routes.trail(scene, pair, route), level: route.level() + zone_volume };
        let trails = routes.iter().map(trail).collect();
        Some(Account { items, total: reception.total, heard, cutoff: reception.cutoff, trails })
    }
}
