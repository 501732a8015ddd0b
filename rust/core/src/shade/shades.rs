//! What rays last found along the routes of one sound.

use arrayvec::ArrayVec;

use super::{Obstacles, Probe, Shade, Subject};
use crate::Decibels;
use crate::route::{ArrivalKey, Pair, PointRoutes, Route, Terrain, one_per_opening};

/// The loudest routes get rays of their own, and the rest are taken to be as occluded as the worst of those.
const MOST_ROUTES: usize = 3;

/// While the loudest is clear, one that is this far below it gets none either.
const OVERSHADOWED: Decibels = Decibels(-8.0);

/// By the opening that each route is heard from.
#[derive(Clone, Default)]
pub(crate) struct Shades(ArrayVec<(ArrivalKey, Shade), MOST_ROUTES>);

impl Shades {
    /// Casts rays along the routes that the last question found, which must not have been shaded yet.
    pub fn measure(
        &mut self,
        probe: &mut Probe,
        (obstacles, terrain): (&Obstacles, &Terrain),
        (routes, pair): (&mut PointRoutes, Pair),
        subject: Subject,
    ) {
        let (before, backdrop) = (std::mem::take(self), probe.backdrop(subject, obstacles, terrain.settings));
        let loudest: ArrayVec<Route, MOST_ROUTES> = loudest(routes.found()).copied().collect();
        for route in &loudest {
            if !self.wants(route, &loudest[0]) {
                break;
            }
            let kept = before.own(route).and_then(|shade| shade.gate);
            let mut shade = Shade::CLEAR;
            routes.for_each_span(terrain.scene, pair, route, |span| {
                let leg = span.map(|span| probe.measure(&backdrop, &span, kept));
                shade = shade.followed_by(leg.unwrap_or(Shade::CLEAR));
            });
            self.0.push((route.arrival.opening, shade));
        }
    }

    /// Whether the loudest of these routes have all had their rays.
    pub fn cover(&self, routes: &[Route]) -> bool {
        let Some(first) = loudest(routes).next() else { return true };
        loudest(routes).all(|route| self.own(route).is_some() || !self.wants(route, first))
    }

    fn wants(&self, route: &Route, loudest: &Route) -> bool {
        route.level() > loudest.level() + OVERSHADOWED || self.own(loudest).is_none_or(|shade| shade.amount > 0.0)
    }

    pub fn of(&self, route: &Route) -> Shade {
        let worst = || self.0.iter().map(|&(_, shade)| shade).min_by(|a, b| a.gain.0.total_cmp(&b.gain.0));
        let shade = self.own(route).or_else(|| Some(Shade { gate: None, ..worst()? }));
        shade.filter(|_| !route.is_through_wall).unwrap_or(Shade::CLEAR)
    }

    fn own(&self, route: &Route) -> Option<Shade> {
        self.0.iter().find(|&&(opening, _)| opening == route.arrival.opening).map(|&(_, shade)| shade)
    }
}

/// A wall between two zones is already in its route's numbers.
fn loudest(routes: &[Route]) -> impl Iterator<Item = &Route> {
    one_per_opening(routes).filter(|route| !route.is_through_wall).take(MOST_ROUTES)
}
