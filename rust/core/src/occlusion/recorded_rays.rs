//! Lets a worker thread measure occlusion, although only the main thread can query the physics engine.
//!
//! The copy of the colliders answers in the physics engine's place, and those rays are recorded. The next tick casts them
//! for real, before anything that was measured with them is heard.

use std::cell::{Cell, RefCell};

use glam::Vec3;

use super::copy_check::ColliderCopyCheck;
use crate::scene::{BodyId, Colliders, Hit, Ignored, Material, Obstacles, PartId, RayCaster, Role};
use crate::slots::Slot;

/// This many rays can be recorded between two ticks before the list has to grow.
const USUAL_RAYS: usize = 256;

enum Record {
    Ray { ends: [Vec3; 2], ignored: Ignored, emitter: Slot },
    ReliedOn(BodyId),
}

/// What a worker has asked of the physics engine.
#[derive(Default)]
pub(crate) struct RecordedRays(Vec<Record>);

impl RecordedRays {
    /// Casts the rays against the physics engine, and empties the list. `differs` is told of each emitter for which the
    /// copy gave another answer. Characters do not count, since their copies always lag a little.
    pub fn check(&mut self, obstacles: &Obstacles, mut differs: impl FnMut(Slot)) {
        let records = self.0.drain(..);
        let Some(live) = obstacles.live.as_deref().filter(|_| records.len() > 0) else { return };
        let copy = obstacles.colliders.current();
        for record in records {
            match record {
                Record::ReliedOn(body) => live.mark_relied_on(body),
                Record::Ray { ends: ends @ [from, to], ignored, emitter } => {
                    let real = live.cast(from, to, &ignored);
                    let check = ColliderCopyCheck::of(live, real, &copy, ends, &ignored, &obstacles.vehicles);
                    let is_actor = |hit: Option<Hit>| hit.is_some_and(|hit| copy.role_of(hit.part.body) == Role::Actor);
                    if check == ColliderCopyCheck::Differs
                        && !is_actor(real)
                        && !is_actor(copy.cast(from, to, &ignored))
                    {
                        differs(emitter);
                    }
                }
            }
        }
    }
}

/// Stands in for the physics engine on a worker thread.
#[derive(Default)]
pub(crate) struct RayRecorder {
    pub colliders: Colliders,
    /// The emitter that is being solved.
    pub emitter: Cell<Slot>,
    records: RefCell<RecordedRays>,
}

impl RayRecorder {
    /// Exchanges its list for another.
    pub fn swap(&self, records: &mut RecordedRays) {
        records.0.reserve(USUAL_RAYS.saturating_sub(records.0.len()));
        std::mem::swap(&mut *self.records.borrow_mut(), records);
    }
}

impl RayCaster for RayRecorder {
    fn cast(&self, from: Vec3, to: Vec3, ignored: &[BodyId]) -> Option<Hit> {
        let (ends, emitter) = ([from, to], self.emitter.get());
        self.records.borrow_mut().0.push(Record::Ray { ends, ignored: ignored.iter().copied().collect(), emitter });
        self.colliders.current().cast(from, to, ignored)
    }

    fn part_around(&self, point: Vec3, ignored: &[BodyId]) -> Option<PartId> {
        self.colliders.current().part_around(point, ignored)
    }

    fn material(&self, part: PartId) -> Material {
        self.colliders.current().material(part)
    }

    fn mark_relied_on(&self, body: BodyId) {
        self.records.borrow_mut().0.push(Record::ReliedOn(body));
    }
}
