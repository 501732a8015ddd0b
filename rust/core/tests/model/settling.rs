//! After any changes, playback must settle on what a new propagator, with empty caches, plays for the same level.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3, vec3};
use propagation_core::scene::{BedId, BodyId, BodyKind, Material, PortalId, Sound, SoundId};
use propagation_core::solver::{Query, QueryResult};
use propagation_core::voices::{VoiceCommand, VoiceId};
use propagation_core::{Decibels, Propagator, Settings, Snapshot};
use proptest::array::uniform;
use proptest::bool::weighted;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::building::{Building, Spot, building, openness, spot};
use crate::level::{DT, LOOP, configure, sound};
use crate::mix::steady_power;
use crate::random::{check, sequence, vec3_in};
use crate::yard::{body, cuboid};

const SOUNDS: u64 = 5;
const BLOCKS: u64 = 20;
const RESTING_TICKS: usize = 60;
const SETTLING_TICKS: usize = 180;
/// Levels below this count as equal.
const FLOOR_DB: f32 = -70.0;

#[derive(Clone, Debug)]
enum Change {
    SetBlock { id: u64, at: Spot, size: Vec3 },
    RemoveBlock { id: u64 },
    PushBlock { id: u64, towards: Spot },
    MoveSound { id: u64, to: Spot },
    SetDoor { portal: Index, openness: f32 },
    MoveListener { towards: Spot, meters: f32 },
}

fn level_change() -> impl Strategy<Value = Change> {
    prop_oneof![
        2 => (0..BLOCKS, spot(), vec3_in(vec3(0.2, 6.0, 0.2), vec3(6.0, 6.0, 0.6)))
            .prop_map(|(id, at, size)| Change::SetBlock { id, at, size }),
        1 => (0..BLOCKS).prop_map(|id| Change::RemoveBlock { id }),
        1 => (0..BLOCKS, spot()).prop_map(|(id, towards)| Change::PushBlock { id, towards }),
        1 => (0..SOUNDS, spot()).prop_map(|(id, to)| Change::MoveSound { id, to }),
        1 => (any::<Index>(), openness()).prop_map(|(portal, openness)| Change::SetDoor { portal, openness }),
    ]
}

fn any_change() -> impl Strategy<Value = Change> {
    let listener_move =
        (spot(), select(&[0.1, 0.5, 100.0][..])).prop_map(|(towards, meters)| Change::MoveListener { towards, meters });
    prop_oneof![3 => level_change(), 1 => listener_move]
}

#[derive(Clone, Debug)]
struct Scenario {
    /// Each change, with the number of ticks that follow it.
    changes: Vec<(Change, usize)>,
    /// More changes, made once the listener has stopped. A listener who moves refreshes most caches, and so would hide
    /// one that ignores the level.
    later_changes: Vec<(Change, usize)>,
    building: Building,
    /// Without zones, the building only supplies positions, and the blocks are the whole level.
    has_zones: bool,
    listener: Spot,
    sounds: [Spot; SOUNDS as usize],
}

prop_compose! {
    fn scenario()(
        changes in sequence((any_change(), 0..6usize), 60),
        later_changes in sequence((level_change(), 0..6usize), 10),
        building in building(),
        has_zones in weighted(0.75),
        listener in spot(),
        sounds in uniform(spot()),
    ) -> Scenario {
        Scenario { changes, later_changes, building, has_zones, listener, sounds }
    }
}

#[derive(Clone, Copy)]
struct Block {
    center: Vec3,
    size: Vec3,
}

/// What one voice plays, and its power with reverb.
struct VoiceLevel {
    play: u64,
    power: f32,
}

/// A propagator, with the voices that its commands describe.
#[derive(Default)]
struct Playback {
    core: Propagator,
    listener: Vec3,
    /// Snapshots hold no colliders, so the blocks are kept here to be added again.
    blocks: BTreeMap<u64, Block>,
    voices: BTreeMap<VoiceId, VoiceLevel>,
}

impl Playback {
    /// Plays through every change, and then waits for smoothing to finish.
    fn after(scenario: Scenario, ray_count: usize) -> Self {
        let Scenario { changes, later_changes, building, has_zones, listener, sounds } = scenario;
        let core = if has_zones { building.rig().core } else { Propagator::default() };
        let mut playback = Self { core, listener: building.point(listener), ..Self::default() };
        for (id, at) in (0..).zip(sounds) {
            playback.core.sounds.set(SoundId(id), Sound { reverberant: id > 1, ..sound(id, building.point(at), LOOP) });
        }
        configure(&mut playback.core, |settings| settings.ray_count = ray_count);
        for (changes, ticks_afterwards) in [(changes, RESTING_TICKS), (later_changes, SETTLING_TICKS)] {
            for (change, ticks) in changes {
                playback.apply(change, &building);
                playback.run(ticks);
            }
            playback.run(ticks_afterwards);
        }
        playback
    }

    /// The same level, played by a propagator that has seen none of the changes.
    fn fresh_copy(&self) -> Self {
        let core = Snapshot::of(&self.core).restore().unwrap();
        let mut fresh = Self { core, listener: self.listener, ..Self::default() };
        self.blocks.iter().for_each(|(&id, &block)| fresh.set_block(id, block));
        fresh.run(SETTLING_TICKS);
        fresh
    }

    fn apply(&mut self, change: Change, building: &Building) {
        match change {
            Change::SetBlock { id, at, size } => {
                self.set_block(id, Block { center: building.point(at).with_y(0.0), size });
            }
            Change::RemoveBlock { id } => {
                self.blocks.remove(&id);
                self.core.obstacles.colliders.remove(BodyId(id));
            }
            Change::PushBlock { id, towards } => {
                let Some(Block { center, .. }) = self.blocks.get_mut(&id) else { return };
                *center = center.move_towards(building.point(towards).with_y(0.0), 1.0);
                self.core.obstacles.colliders.place(BodyId(id), Affine3A::from_translation(*center));
            }
            Change::MoveSound { id, to } => self.core.sounds.place(SoundId(id), building.point(to), Vec3::NEG_Z),
            Change::SetDoor { portal, openness } => {
                let id = PortalId(building.pick_portal(portal).unwrap_or(0) as u64);
                let Some(mut portal) = self.core.scene.portal(id).cloned() else { return };
                portal.door.openness = openness;
                self.core.scene.set_portal(id, portal);
            }
            Change::MoveListener { towards, meters } => {
                self.listener = self.listener.move_towards(building.point(towards), meters);
            }
        }
    }

    fn set_block(&mut self, id: u64, block: Block) {
        self.blocks.insert(id, block);
        let body = body(cuboid(block.size), Material::default(), BodyKind::Static);
        self.core.obstacles.colliders.set(
            BodyId(id),
            Default::default(),
            body,
            Affine3A::from_translation(block.center),
        );
    }

    fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            self.core.tick(Some(self.listener), DT);
            for &(voice, command) in self.core.sounds.commands() {
                match command {
                    VoiceCommand::Start { audio, .. } => {
                        self.voices.insert(voice, VoiceLevel { play: audio.0, power: 0.0 });
                    }
                    VoiceCommand::Set(params) => {
                        self.voices.get_mut(&voice).unwrap().power = steady_power(&params, self.core.sounds.reverbs());
                    }
                    VoiceCommand::Stop => _ = self.voices.remove(&voice),
                }
            }
        }
    }

    fn sound_db(&self, play: u64) -> f32 {
        let power = self.voices.values().filter(|voice| voice.play == play).map(|voice| voice.power).sum();
        Decibels::from_power(power).0.max(FLOOR_DB)
    }

    fn bed_db(&self, bed: BedId) -> f32 {
        Decibels::from_power(self.core.arrivals(bed).map(|(arrival, _)| arrival.gain.power()).sum()).0.max(FLOOR_DB)
    }

    /// Queries share no cache with playback. If two of them differ as well, the colliders or the scene are at fault.
    fn query(&mut self, id: u64) -> Option<QueryResult> {
        let source = *self.core.sound_arrivals(SoundId(id)).first()?.points.first()?;
        self.core.query(&Query::between(source, self.listener))
    }

    fn is_occluded(&mut self, id: u64) -> bool {
        self.core.sound_arrivals(SoundId(id)).iter().any(|heard| heard.occlusion.amount > 0.0)
    }
}

/// Asserts that the beds and the unoccluded sounds settle where they do in a new level. Returns the difference in dB
/// for each sound that is occluded in both, which the caller judges.
fn compare_with_a_fresh_solve(scenario: Scenario, ray_count: usize) -> Vec<f32> {
    let mut kept = Playback::after(scenario, ray_count);
    let mut fresh = kept.fresh_copy();
    for bed in (0..3).map(BedId) {
        let [kept_db, fresh_db] = [kept.bed_db(bed), fresh.bed_db(bed)];
        assert!((kept_db - fresh_db).abs() < 0.01, "{bed:?}: {kept_db} dB, and {fresh_db} in a new level");
    }
    let mut occluded_errors = Vec::new();
    for id in 0..SOUNDS {
        let [kept_db, fresh_db] = [kept.sound_db(id), fresh.sound_db(id)];
        let error = (kept_db - fresh_db).abs();
        if kept.is_occluded(id) && fresh.is_occluded(id) {
            occluded_errors.push(error);
        } else {
            assert!(
                error < 0.5,
                "sound {id}: {kept_db} dB, and {fresh_db} in a new level. Queries give {:?}",
                [kept.query(id), fresh.query(id)]
            );
        }
    }
    occluded_errors
}

#[test]
fn playback_settles_where_a_fresh_solve_does_after_random_changes() {
    let mut errors = Vec::new();
    check(100, scenario(), |scenario| {
        errors.extend(compare_with_a_fresh_solve(scenario, Settings::default().ray_count))
    });
    // A few may differ, because bounced rays find a detour through clutter by chance, and because a sound keeps the
    // detour that it has.
    let (occluded, outliers) = (errors.len(), errors.iter().filter(|&&error| error > 1.0).count());
    println!("{outliers} of {occluded} occluded sounds are over 1 dB out");
    assert!(occluded > 50 && outliers * 20 < occluded);
}

/// Without bounced rays nothing depends on chance, so every occluded sound must agree too.
#[test]
fn with_no_bounced_rays_every_sound_settles_where_a_fresh_solve_does() {
    let mut occluded = 0;
    check(50, scenario(), |scenario| {
        let errors = compare_with_a_fresh_solve(scenario, 0);
        assert!(errors.iter().all(|&error| error < 0.5), "{errors:?}");
        occluded += errors.len();
    });
    assert!(occluded > 50, "only {occluded} sounds were occluded");
}
