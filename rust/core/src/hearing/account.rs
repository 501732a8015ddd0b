//! Gives the reasons for an answer.

use glam::Vec3;

use super::{Hearing, Question, World};
use crate::Decibels;
use crate::inspect::{Account, Cause, Item, Trail};
use crate::route::{Pair, Shared, Terrain, best, one_per_opening};
use crate::scene::Sound;
use crate::voice::Heard;

impl Hearing {
    /// The answer for one sound, with its reasons.
    pub fn account(&mut self, world: World, sound: &Sound, listener: Vec3) -> Option<Account> {
        let question = Question::about(sound, listener);
        let heard = self.as_played(World { scene: world.scene, ..world }, sound, question.clone())?;
        let reception = self.answer(World { scene: world.scene, ..world }, &question)?;
        let (([source, listener], wet), scene) = (self.answered?, &*world.scene);
        let terrain = Terrain { scene, active: None, settings: &world.settings };
        let pair = Pair { source: &source, listener: &listener, shared: Shared::Source };
        let routes: Vec<_> = one_per_opening(self.routes.found()).copied().collect();
        let (loudest, home) = (routes.first()?, source.zone.filter(|_| world.settings.enabled));
        let zone_volume = home.map_or(Decibels::UNITY, |_| source.zone_volume(scene));
        let mut items = Vec::from_iter(home.map(|zone| Item::of(Cause::Home(scene.zones.id(zone)), zone_volume)));
        items.extend(self.routes.itemize(&terrain, pair, loudest));
        let cone = sound.cone.map(|cone| cone.cutoff(loudest.departure));
        items.extend(cone.map(|cutoff| Item { cause: Cause::Cone, gain: Decibels::UNITY, cutoff }));
        let others = Item { cause: Cause::OtherRoutes, gain: Decibels::UNITY, cutoff: reception.cutoff };
        items.extend((routes.len() > 1).then_some(others));
        let reverb = loudest.level().and(wet.level()) - loudest.level();
        items.push(Item::of(Cause::Reverb(reception.decay), reverb));

        let trail = |route| Trail { points: self.routes.trail(scene, pair, route), level: route.level() + zone_volume };
        let trails = routes.iter().map(trail).collect();
        Some(Account {
            items,
            total: reception.total,
            cutoff: reception.cutoff,
            heard: heard.level,
            heard_cutoff: heard.dry.cutoff,
            trails,
        })
    }

    /// The limit on what rooms add goes by the source's room, which only a search from the listener tells.
    fn as_played(&mut self, world: World, sound: &Sound, question: Question) -> Option<Heard> {
        self.answer(World { scene: world.scene, ..world }, &Question { shared: Shared::Listener, ..question })?;
        let (([source, _], wet), settings) = (self.answered?, &world.settings);
        let zone_volume = if settings.enabled { source.zone_volume(world.scene) } else { Decibels::UNITY };
        let routes = self.routes.found();
        Some(Heard::of(sound, wet, (routes, *best(routes, None, settings)?), zone_volume, settings))
    }
}
