//! Measures one straight line: how much of it is hidden, and how far round the sound must go.

use std::sync::Arc;

use glam::Vec3;

use super::bounce::Scout;
use super::cover::Cover;
use super::ledger::{Ledger, StrokeKind};
use super::memo::Memo;
use super::path::Path;
use super::rules;
use super::search::Search;
use super::sight::{CLEARANCE_METERS, Sight};
use super::solids::{Ignored, Role, Solids, Vicinity};
use super::witness::Testimony;
use super::{BodyId, Carriers, Gate, Obstacles, Stroke};
use crate::route::{Arrival, Shared};
use crate::{Decibels, Hertz, Settings};

/// What bounced rays find serves many sounds, so the one that asks pays a part.
const BOUNCED_RAYS_PER_RAY: usize = 4;

/// What colliders do to a route.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shade {
    /// From 0 (clear) to 1 (as through the obstacle).
    pub amount: f32,
    /// Where the sound comes round, if it does.
    pub gate: Option<Gate>,
    pub(crate) gain: Decibels,
    pub(crate) cutoff: Hertz,
}

impl Shade {
    pub(crate) const CLEAR: Self = Self { amount: 0.0, gate: None, gain: Decibels::UNITY, cutoff: Hertz::OPEN };

    /// What is left of an arrival.
    pub(crate) fn apply(&self, arrival: &mut Arrival, listener: Vec3) {
        (arrival.gain, arrival.cutoff) = (arrival.gain + self.gain, arrival.cutoff.min(self.cutoff));
        if let Some(gate) = self.gate {
            let direction = (gate.position - listener).normalize_or(arrival.direction);
            arrival.aim_towards(&Arrival { direction, ..*arrival }, gate.pull);
        }
    }

    /// What is left of the sound's reverb. That gets round a gate more easily, the more squarely the gate faces one.
    pub(crate) fn for_reverb(&self) -> (Decibels, Hertz) {
        let share = self.gate.map_or(1.0, |gate| 1.0 - gate.pull * (1.0 - gate.wet_angle / 90.0));
        (Decibels(self.gain.0 * share), Hertz::OPEN.lerp(self.cutoff, share))
    }

    /// A route is as occluded as its worst leg, and is heard from the gate of its last.
    pub(super) fn followed_by(self, leg: Self) -> Self {
        Self {
            amount: rules::through([self.amount, leg.amount], 0.0),
            gate: leg.gate,
            gain: self.gain.min(leg.gain),
            cutoff: self.cutoff.min(leg.cutoff),
        }
    }
}

/// A straight part of a route.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// From the source's side to the listener's.
    pub ends: [Vec3; 2],
    /// The length of the rest of the route.
    pub elsewhere: f32,
    /// The end that bounced rays start from, if it is one of these two.
    pub root: Option<Shared>,
    /// Whether it begins at the source, and whether it ends at the listener.
    pub touches: [bool; 2],
}

/// Whose route is measured.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub source: Vec3,
    /// Those of the source and of the listener.
    pub carriers: [&'a Carriers; 2],
    /// Metres, for [`rules::OcclusionModel::PathLength`].
    pub range: f32,
    /// Whether its far end will be asked about again, so that the spans which touch that are worth remembering.
    pub recurs: bool,
}

/// What all the spans of one subject are measured against.
pub(super) struct Backdrop<'a> {
    obstacles: &'a Obstacles,
    settings: &'a Settings,
    subject: Subject<'a>,
    solids: Arc<Solids>,
    ignored: Ignored,
}

/// Casts the rays of one listener, and keeps what they need from one measurement to the next.
#[derive(Default)]
pub(crate) struct Probe {
    pub scout: Scout,
    pub memo: Memo,
    ledger: Ledger,
    feet: Vec<Vec3>,
    /// The last source and the colliders' revision, with the prop that it was in.
    prop: Option<((Vec3, u64), Option<BodyId>)>,
}

impl Probe {
    /// The rays that it has cast so far.
    pub fn casts(&self) -> usize {
        self.ledger.casts.get()
    }

    /// Has `measure` draw its rays. It casts them with a copy of this, so that looking changes nothing.
    pub fn sketch(&self, measure: impl FnOnce(&mut Self)) -> Vec<Stroke> {
        let ledger = Ledger { strokes: Some(Default::default()), ..Ledger::default() };
        let mut copy = Self { scout: self.scout.copy_of_findings(), ledger, ..Self::default() };
        measure(&mut copy);
        self.scout.draw(&copy.ledger);
        copy.ledger.strokes.unwrap_or_default().into_inner()
    }

    pub(super) fn backdrop<'a>(
        &mut self,
        subject: Subject<'a>,
        obstacles: &'a Obstacles,
        settings: &'a Settings,
    ) -> Backdrop<'a> {
        let solids = obstacles.geometry.current();
        let key = (subject.source, solids.revision);
        self.prop.take_if(|(held, _)| *held != key);
        let &mut (_, prop) = self.prop.get_or_insert_with(|| (key, solids.prop_around(subject.source)));
        Backdrop { obstacles, settings, subject, ignored: solids.ignored_between(prop, subject.carriers), solids }
    }

    /// `kept` is the gate that the sound has been coming by.
    pub(super) fn measure(&mut self, backdrop: &Backdrop, span: &Span, kept: Option<Gate>) -> Shade {
        let Backdrop { settings, subject, solids, .. } = backdrop;
        let is_shared = span.touches != [true; 2]
            && settings.occlusion_model == rules::OcclusionModel::Detour
            && self.ledger.strokes.is_none();
        if !is_shared {
            return self.cast(backdrop, &backdrop.ignored, span, kept);
        }
        // A character who carries one end is not in the other rooms.
        let is_here = |id: &BodyId| (0..2).any(|end| span.touches[end] && subject.carriers[end].contains(id));
        let mut ignored = backdrop.ignored.clone();
        ignored.retain(|id| is_here(id) || solids.role_of(*id) != Role::Actor);
        if !subject.recurs && span.root.is_none() && span.touches.contains(&true) {
            return self.cast(backdrop, &ignored, span, kept);
        }
        self.memo.recall(span.ends, &ignored, solids).unwrap_or_else(|| {
            let shade = self.cast(backdrop, &ignored, span, kept);
            self.memo.keep((span.ends, span.touches[1]), ignored, solids, shade);
            shade
        })
    }

    fn cast(&mut self, backdrop: &Backdrop, ignored: &Ignored, span: &Span, kept: Option<Gate>) -> Shade {
        let &Backdrop { obstacles, settings, subject: Subject { range, recurs, .. }, .. } = backdrop;
        let solids = &*backdrop.solids;
        let mut ends = obstacles.align_with_vehicle(solids, span.ends);
        let is_in_the_clear = solids.is_all_beyond(CLEARANCE_METERS, ends, ignored);
        if span.touches[0] && !is_in_the_clear {
            ends[0] = solids.bring_to_surface(ends[0], ends[1], ignored);
        }
        let span = &Span { ends, ..*span };
        let live = obstacles.live.as_deref().filter(|_| span.ends[0] != span.ends[1]);
        let [from, to] = span.ends;
        let real = live.map(|live| live.cast(from, to, ignored));
        self.ledger.spend(if live.is_some() { 2 } else { 0 });
        // Most lines pass near nothing, which one look shows.
        if real.flatten().is_none() && settings.occlusion_model == rules::OcclusionModel::Detour && is_in_the_clear {
            self.ledger.spend(1);
            self.ledger.draw(StrokeKind::Clear, span.ends);
            return Shade::CLEAR;
        }
        let testimony = live
            .zip(real)
            .map(|(live, real)| Testimony::of((live, real), solids, span.ends, ignored, &obstacles.vehicles));
        let real_rays = live.filter(|_| testimony == Some(Testimony::Differs));
        let mut sight = Sight::new(real_rays.unwrap_or(solids), ignored, &self.ledger, span.ends);
        let faces = sight.find_obstacle(solids, testimony == Some(Testimony::Clear));
        let vicinity = (faces.is_some() && real_rays.is_none()).then(|| Vicinity::of(solids, span.ends)).flatten();
        let sight = vicinity.as_ref().map_or(sight, |vicinity| sight.by(vicinity));
        let mut search = Search::new(sight, settings, (span, range), kept);
        if faces.is_none() {
            search.offer(Path::of(span.ends).unwrap_or_default(), 0.0);
            // The other eight rays could only be scaled to nothing.
            if search.amount() == 0.0 {
                self.ledger.draw(StrokeKind::Clear, span.ends);
                return Shade::CLEAR;
            }
        }
        let cover = Cover::of(&sight);
        if !rules::should_ask(cover.share) {
            return Shade::CLEAR;
        }
        if let Some(faces) = faces {
            search.move_probes(&faces);
            let navigation = obstacles.navigation.as_deref();
            let has_mesh = navigation.is_some_and(|mesh| search.walk(mesh, &faces, &mut self.feet));
            let wants_bounces = search.feel_for_edges(&faces, has_mesh);
            if let Some(root) = span.root.filter(|_| wants_bounces) {
                if !recurs {
                    self.scout.outdate_unless_from(root.first(sight.ends)[0]);
                }
                let before = self.scout.casts_here();
                self.scout
                    .ways(solids, settings, ignored, sight.ends, root)
                    .iter()
                    .for_each(|way| search.offer_copied(way));
                self.ledger.spend((self.scout.casts_here() - before) / BOUNCED_RAYS_PER_RAY);
            }
        }

        let way = search.finish();
        let route = way.as_ref().filter(|way| rules::should_route(cover.share, way.amount, kept.is_some()));
        let gate = route.and_then(|way| Gate::of(&way.path, way.amount));
        if let Some((way, gate)) = route.zip(gate) {
            way.path.legs().for_each(|leg| self.ledger.draw(StrokeKind::Way, leg));
            self.ledger.draw(StrokeKind::Gate, [gate.position - Vec3::Y, gate.position + Vec3::Y]);
        }
        let amount = rules::occlusion(cover.share, way.map(|way| way.amount));
        Shade { amount, gate, gain: Decibels(cover.gain.0 * amount), cutoff: Hertz::OPEN.lerp(cover.cutoff, amount) }
    }
}
