//! Changes a level between ticks and queries, to expose any cache that outlives what it was computed from.

use glam::{Affine3A, Vec3};
use propagation_core::paths::SearchRoot;
use propagation_core::scene::{
    BedId, EmitterShape, Extent, Medium, Outline, Portal, PortalId, ReverbMode, Sound, SoundId, Zone, ZoneId,
};
use propagation_core::solver::Query;
use propagation_core::{Decibels, Settings, Snapshot};
use proptest::bool::weighted;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::building::{Building, Spot, building, openness, spot};
use crate::level::{DT, LOOP, Rig, close, sound};
use crate::random::{check, sequence};

const SOUNDS: u64 = 6;

#[test]
fn a_query_without_reverb_ignores_the_rooms_of_an_earlier_one() {
    let mut rig = Rig::row(3);
    let query = Query::between(Vec3::ZERO, Vec3::X * 12.0);
    assert!(rig.core.query(&query).unwrap().decay > 0.0);
    rig.core.scene.remove_portal(PortalId(2));
    assert_eq!(rig.core.query(&Query { reverberant: false, ..query.clone() }), None);
    rig.configure(|settings| settings.enabled = false);
    close(rig.core.query(&query).unwrap().total.0, Decibels::from_power(12f32.powi(-2)).0, 0.1);
}

#[test]
fn a_level_that_keeps_changing_answers_as_a_new_one_does_and_leaves_no_voice() {
    let mut answers = 0;
    check(200, (sequence(step(), 300), building(), spot()), |(steps, building, start)| {
        let mut churn = Churn { rig: building.rig(), listener: building.point(start), building, plays: 0, answers: 0 };
        steps.into_iter().for_each(|step| churn.apply(step));
        answers += churn.answers;

        let Churn { mut rig, listener, .. } = churn;
        (0..SOUNDS).for_each(|id| rig.core.sounds.cut(SoundId(id)));
        (0..3).for_each(|id| rig.core.scene.remove_bed(BedId(id)));
        (0..120).for_each(|_| _ = rig.core.tick(Some(listener), DT));
        assert_eq!(rig.core.stats().voices, 0);
    });
    assert!(answers > 1000, "only {answers} queries had an answer");
}

#[derive(Clone, Debug)]
enum Step {
    Level(LevelChange),
    Setting(SettingChange),
    Sound(SoundId, SoundChange),
    Query {
        listener: Spot,
        search_root: SearchRoot,
        reverberant: bool,
    },
    Inspect,
    /// Moves or removes one of the listeners after the main one.
    Listener(usize, Option<Spot>),
    Tick {
        towards: Spot,
        meters: f32,
        has_listener: bool,
    },
}

fn step() -> impl Strategy<Value = Step> {
    let search_root = select(&[SearchRoot::Source, SearchRoot::Listener][..]);
    prop_oneof![
        3 => level_change().prop_map(Step::Level),
        1 => setting_change().prop_map(Step::Setting),
        1 => (0..SOUNDS, sound_change()).prop_map(|(id, change)| Step::Sound(SoundId(id), change)),
        1 => (spot(), search_root, weighted(0.7))
            .prop_map(|(listener, search_root, reverberant)| Step::Query { listener, search_root, reverberant }),
        1 => Just(Step::Inspect),
        1 => (1..3usize, option::of(spot())).prop_map(|(index, place)| Step::Listener(index, place)),
        3 => (spot(), select(&[0.0, 0.1, 0.5, 100.0][..]), weighted(0.97))
            .prop_map(|(towards, meters, has_listener)| Step::Tick { towards, meters, has_listener }),
    ]
}

/// A zone or portal that is set starts from the one in the building. `shift` moves it along X, in metres.
#[derive(Clone, Debug)]
enum LevelChange {
    RemoveZone(Index),
    RemovePortal(Index),
    RemoveBed(usize),
    RestoreBed(usize),
    SetZone {
        zone: Index,
        shift: f32,
        activation_radius: Option<f32>,
        is_measured: bool,
        flips_outdoors: bool,
    },
    /// Takes the walls from a zone, and may flood it.
    OpenZone(Index, Medium),
    SetPortal {
        portal: Index,
        shift: f32,
        activation_radius: Option<f32>,
        openness: f32,
    },
}

fn level_change() -> impl Strategy<Value = LevelChange> {
    let (shift, radius) = (select(&[0.0, 0.0, 0.0, 0.3, 6.0][..]), option::weighted(0.1, Just(5.0)));
    prop_oneof![
        1 => any::<Index>().prop_map(LevelChange::RemoveZone),
        2 => any::<Index>().prop_map(LevelChange::RemovePortal),
        1 => (any::<Index>(), select(&[Medium::Air, Medium::Water][..])).prop_map(|(zone, medium)| LevelChange::OpenZone(zone, medium)),
        1 => (0..3usize).prop_map(LevelChange::RemoveBed),
        1 => (0..3usize).prop_map(LevelChange::RestoreBed),
        3 => (any::<Index>(), shift.clone(), radius.clone(), weighted(0.1), weighted(0.1)).prop_map(
            |(zone, shift, activation_radius, is_measured, flips_outdoors)| {
                LevelChange::SetZone { zone, shift, activation_radius, is_measured, flips_outdoors }
            }
        ),
        4 => (any::<Index>(), shift, radius, openness()).prop_map(|(portal, shift, activation_radius, openness)| {
            LevelChange::SetPortal { portal, shift, activation_radius, openness }
        }),
    ]
}

#[derive(Clone, Debug)]
enum SettingChange {
    /// Sets every setting to the value that it already has.
    Nothing,
    Enabled(bool),
    SolveRate(f32),
    CullInterval(usize),
    MaxZones(usize),
    MaxPortals(usize),
    MaxVoices(usize),
    MaxReverbs(usize),
    SilenceOutside(bool),
}

fn setting_change() -> impl Strategy<Value = SettingChange> {
    prop_oneof![
        15 => Just(SettingChange::Nothing),
        2 => weighted(0.7).prop_map(SettingChange::Enabled),
        1 => select(&[0.01, 15.0, 1000.0][..]).prop_map(SettingChange::SolveRate),
        1 => (0..20usize).prop_map(SettingChange::CullInterval),
        1 => (0..5usize).prop_map(SettingChange::MaxZones),
        1 => (0..5usize).prop_map(SettingChange::MaxPortals),
        1 => (0..8usize).prop_map(SettingChange::MaxVoices),
        1 => (0..4usize).prop_map(SettingChange::MaxReverbs),
        1 => any::<bool>().prop_map(SettingChange::SilenceOutside),
    ]
}

impl SettingChange {
    fn apply(self, settings: &mut Settings) {
        match self {
            Self::Nothing => {}
            Self::Enabled(enabled) => settings.enabled = enabled,
            Self::SolveRate(hertz) => settings.solve_rate_hz = hertz,
            Self::CullInterval(frames) => settings.cull_check_frame_interval = frames,
            Self::MaxZones(count) => settings.max_active_zones = count,
            Self::MaxPortals(count) => settings.max_active_portals = count,
            Self::MaxVoices(count) => settings.max_sound_voices = count,
            Self::MaxReverbs(count) => settings.max_reverbs = count,
            Self::SilenceOutside(is_silent) => settings.silence_outside_graph = is_silent,
        }
    }
}

#[derive(Clone, Debug)]
enum SoundChange {
    Release,
    SetPaused(bool),
    Move(Spot),
    PlayAlong([Spot; 2]),
    Play { at: Spot, extent: Extent, propagated: bool, reverberant: bool },
}

fn sound_change() -> impl Strategy<Value = SoundChange> {
    prop_oneof![
        1 => Just(SoundChange::Release),
        1 => any::<bool>().prop_map(SoundChange::SetPaused),
        2 => spot().prop_map(SoundChange::Move),
        1 => (spot(), spot()).prop_map(|ends| SoundChange::PlayAlong(ends.into())),
        4 => (spot(), select(&[LOOP, Extent::Once(0.1)][..]), weighted(0.9), weighted(0.8)).prop_map(
            |(at, extent, propagated, reverberant)| SoundChange::Play { at, extent, propagated, reverberant }
        ),
    ]
}

struct Churn {
    building: Building,
    rig: Rig,
    listener: Vec3,
    plays: u64,
    /// The number of queries that found something audible.
    answers: usize,
}

impl Churn {
    fn apply(&mut self, step: Step) {
        match step {
            Step::Level(change) => self.change_level(change),
            Step::Setting(change) => self.rig.configure(|settings| change.apply(settings)),
            Step::Sound(id, change) => self.change_sound(id, change),
            Step::Query { listener, search_root, reverberant } => {
                let query = Query::between(self.listener, self.building.point(listener));
                self.compare_with_a_new_level(&Query { search_root, reverberant, ..query });
            }
            Step::Inspect => self.inspect(),
            Step::Listener(index, place) => {
                self.rig.core.listener_mut(index).unwrap().position = place.map(|place| self.building.point(place));
            }
            Step::Tick { towards, meters, has_listener } => {
                self.listener = self.listener.move_towards(self.building.point(towards), meters);
                self.rig.core.tick(has_listener.then_some(self.listener), DT);
            }
        }
    }

    fn change_level(&mut self, change: LevelChange) {
        let (Building { zones, portals, beds, .. }, scene) = (&self.building, &mut self.rig.core.scene);
        let shifted = |transform: Affine3A, meters: f32| Affine3A::from_translation(Vec3::X * meters) * transform;
        match change {
            LevelChange::RemoveZone(zone) => scene.remove_zone(ZoneId(zone.index(zones.len()) as u64)),
            LevelChange::RemovePortal(portal) => {
                scene.remove_portal(PortalId(self.building.pick_portal(portal).unwrap_or(0) as u64));
            }
            LevelChange::OpenZone(zone, medium) => {
                let (id, zone) = (ZoneId(zone.index(zones.len()) as u64), zone.get(zones));
                scene.set_zone(id, Zone { name: id.0.to_string(), enclosed: false, medium, ..zone.clone() });
            }
            LevelChange::RemoveBed(bed) => scene.remove_bed(BedId(bed as u64)),
            LevelChange::RestoreBed(bed) => scene.set_bed(BedId(bed as u64), beds[bed].0.clone()),
            LevelChange::SetZone { zone, shift, activation_radius, is_measured, flips_outdoors } => {
                let (id, zone) = (ZoneId(zone.index(zones.len()) as u64), zone.get(zones));
                let (name, transform) = (id.0.to_string(), shifted(zone.transform, shift));
                let reverb = if is_measured { ReverbMode::Measured } else { zone.reverb };
                let outdoors = zone.outdoors != flips_outdoors;
                scene.set_zone(id, Zone { name, transform, reverb, outdoors, activation_radius, ..zone.clone() });
            }
            LevelChange::SetPortal { portal, shift, activation_radius, openness } => {
                let Some(index) = self.building.pick_portal(portal) else { return };
                let mut changed = Portal { activation_radius, ..portals[index].0.clone() };
                (changed.transform, changed.door.openness) = (shifted(changed.transform, shift), openness);
                scene.set_portal(PortalId(index as u64), changed);
            }
        }
    }

    fn change_sound(&mut self, id: SoundId, change: SoundChange) {
        let sounds = &mut self.rig.core.sounds;
        match change {
            SoundChange::Release => sounds.release(id),
            SoundChange::SetPaused(paused) => sounds.set_paused(id, paused),
            SoundChange::Move(to) => sounds.place(id, self.building.point(to), Vec3::NEG_Z),
            SoundChange::PlayAlong(ends) => {
                self.plays += 1;
                let shape = EmitterShape::new(Outline::Line(ends.map(|end| self.building.point(end)).to_vec()));
                sounds.set(id, Sound { shape, ..sound(self.plays, Vec3::ZERO, LOOP) });
            }
            SoundChange::Play { at, extent, propagated, reverberant } => {
                self.plays += 1;
                sounds.set(id, Sound { propagated, reverberant, ..sound(self.plays, self.building.point(at), extent) });
            }
        }
    }

    fn compare_with_a_new_level(&mut self, query: &Query) {
        let mut new = Snapshot::of(&self.rig.core).restore().unwrap();
        let [kept, fresh] = [&mut self.rig.core, &mut new].map(|core| core.query(query).map(|it| it.total.0));
        let [kept_db, fresh_db] = [kept, fresh].map(|total| total.unwrap_or(Decibels::INAUDIBLE.0));
        assert!((kept_db - fresh_db).abs() < 0.01, "{kept:?}, and {fresh:?} in a new level, for {query:?}");
        self.answers += usize::from(kept.is_some());
    }

    fn inspect(&mut self) {
        let core = &mut self.rig.core;
        core.debug_paths();
        core.debug_voices();
        core.debug_rays();
        (0..SOUNDS).for_each(|id| _ = core.sound_arrivals(SoundId(id)));
    }
}
