//! The propagator's methods for asking how a sound at one point arrives at another.

use super::Propagator;
use crate::scene::World;
use crate::settings::Settings;
use crate::solver::{Queries, Query, QueryListener, QueryResult};

impl Propagator {
    /// How a sound at one point arrives at another, in the scene as it is now. `None` if it is below the query's floor.
    pub fn query(&mut self, query: &Query) -> Option<QueryResult> {
        self.scene.settle_edits();
        self.with_queries(true, |queries, world| queries.answer(world, query))
    }

    /// Asks a query for each of many listeners in place of its own, which is quicker than asking one by one. `heard`
    /// gets the number and the result of each listener that the sound reaches.
    ///
    /// The listeners must be in the order of their numbers. It stops early if `has_time` returns false, and then
    /// returns the number of the last one that it has answered for.
    pub fn broadcast<'a>(
        &mut self,
        query: &Query,
        listeners: impl Iterator<Item = QueryListener<'a>> + Clone,
        has_time: impl Fn() -> bool,
        heard: impl FnMut(usize, QueryResult),
    ) -> Option<usize> {
        self.scene.settle_edits();
        self.with_queries(true, |queries, world| queries.broadcast(world, query, listeners, has_time, heard))
    }

    /// Lends the queries' caches, and the world with no culling. Unless `propagated`, sounds are heard as in the open.
    pub(crate) fn with_queries<T>(&self, propagated: bool, ask: impl FnOnce(&mut Queries, &World) -> T) -> T {
        let settings = Settings { enabled: self.rules.settings.enabled && propagated, ..self.rules.settings };
        let world = World { settings: &settings, ..self.rules.world(&self.scene, &self.obstacles) };
        ask(&mut self.queries.borrow_mut(), &world)
    }
}
