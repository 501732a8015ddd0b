//! Caches the zones of queries' endpoints, because one noise after another is heard by the same sensors in the same
//! order.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;

use super::endpoint::Endpoint;
use crate::scene::{Location, Scene};

const MAX_FAR_ENDPOINTS: usize = 1024;

/// An endpoint that moves within this distance needs no new lookup, unless it is near a wall or a doorway.
const LEEWAY_METERS: Vec3 = Vec3::new(0.75, 0.2, 0.75);
/// An endpoint that has moved further than this since the last query is probably a different one.
const STEP_METERS: f32 = 0.3;

/// The box of [`LEEWAY_METERS`] round a walking endpoint.
#[derive(Clone, Copy)]
struct Neighbourhood {
    middle: Vec3,
    /// Whether all of it is in one zone and clear of doorways, so that moving within it needs no lookup.
    is_uniform: bool,
}

struct CachedEndpoint {
    endpoint: Endpoint,
    /// `None` unless the endpoint has been seen to walk.
    around: Option<Neighbourhood>,
}

impl CachedEndpoint {
    fn move_to(&mut self, scene: &Scene, point: Vec3) {
        let is_walking = self.endpoint.position.distance_squared(point) < STEP_METERS * STEP_METERS;
        self.around = self.around.filter(|around| (point - around.middle).abs().cmple(LEEWAY_METERS).all());
        if self.around.is_some_and(|around| around.is_uniform) {
            self.endpoint.position = point;
            return;
        }
        self.endpoint = endpoint_at(scene, point);
        if self.around.is_none() && is_walking {
            self.around = Some(Neighbourhood {
                middle: point,
                is_uniform: Location::is_uniform_within(scene, Aabb::from_half_extents(point, LEEWAY_METERS)),
            });
        }
    }
}

fn endpoint_at(scene: &Scene, point: Vec3) -> Endpoint {
    Endpoint::of(&Location::find_resting(scene, point), scene)
}

#[derive(Default)]
pub(crate) struct EndpointCache {
    root: Option<Endpoint>,
    far: Vec<Option<CachedEndpoint>>,
    /// How many queries there have been from this root.
    asked: usize,
}

impl EndpointCache {
    pub fn forget(&mut self) {
        (self.root, self.asked) = (None, 0);
        self.far.clear();
    }

    /// The endpoint at the root of the search.
    pub fn root(&mut self, scene: &Scene, point: Vec3) -> Endpoint {
        if self.root.is_some_and(|cached| cached.position != point) {
            (self.root, self.asked) = (None, 0);
        }
        *self.root.get_or_insert_with(|| endpoint_at(scene, point))
    }

    /// A far endpoint that has no number. It is identified by its place in the order of this root's queries.
    pub fn next_far(&mut self, scene: &Scene, point: Vec3) -> Endpoint {
        self.asked += 1;
        self.far(scene, self.asked - 1, point)
    }

    /// A far endpoint, which is likely to be near the last one that had this number.
    pub fn far(&mut self, scene: &Scene, number: usize, point: Vec3) -> Endpoint {
        let place = number % MAX_FAR_ENDPOINTS;
        if place >= self.far.len() {
            self.far.resize_with(place + 1, || None);
        }
        let cached =
            self.far[place].get_or_insert_with(|| CachedEndpoint { endpoint: endpoint_at(scene, point), around: None });
        if cached.endpoint.position != point {
            cached.move_to(scene, point);
        }
        Endpoint { position: point, ..cached.endpoint }
    }
}
