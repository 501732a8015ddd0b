//! After any changes, playback settles on what a new propagator plays for the same level.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3, vec3};
use propagation_core::geometry::{CollisionShape, Shape};
use propagation_core::scene::{Body, BodyId, Material, Part, Portal, PortalId, Sound, SoundId};
use propagation_core::voices::{VoiceCommand, VoiceId};
use propagation_core::{Decibels, Propagator, Snapshot};
use rand::Rng;

use crate::level::{Building, DT};
use crate::mix::steady_power;
use crate::point_voices::{LOOP, sound};

const SOUNDS: u64 = 5;
const BLOCKS: u64 = 20;
const SETTLING_TICKS: usize = 180;

/// A propagator, with the play that each of its voices has and how loud that is.
struct Playback {
    core: Propagator,
    voices: BTreeMap<VoiceId, (u64, f32)>,
}

impl Playback {
    fn run(&mut self, listener: Vec3, ticks: usize) {
        for _ in 0..ticks {
            self.core.tick(Some(listener), DT);
            for &(voice, command) in self.core.sounds.commands() {
                match command {
                    VoiceCommand::Start { audio, .. } => _ = self.voices.insert(voice, (audio.0, 0.0)),
                    VoiceCommand::Set(params) => {
                        self.voices.get_mut(&voice).unwrap().1 = steady_power(&params, self.core.sounds.reverbs());
                    }
                    VoiceCommand::Stop => _ = self.voices.remove(&voice),
                }
            }
        }
    }

    fn level_of(&self, play: u64) -> f32 {
        let power = self.voices.values().filter(|voice| voice.0 == play).map(|voice| voice.1).sum();
        Decibels::from_power(power).0.max(-70.0)
    }

    fn is_occluded(&mut self, id: u64) -> bool {
        self.core.sound_arrivals(SoundId(id)).iter().any(|heard| heard.occlusion.amount > 0.0)
    }

    fn put_block(&mut self, id: u64, (center, size): (Vec3, Vec3)) {
        let form = CollisionShape::convex(Shape::Box { size }).unwrap().into();
        let parts = vec![Part { shape: form, transform: Affine3A::IDENTITY, material: Material::default() }];
        let body = Body { parts, ..Body::default() };
        self.core.obstacles.colliders.set(BodyId(id), body, Affine3A::from_translation(center));
    }
}

/// Every fourth level has no zones.
#[test]
fn playback_settles_where_a_fresh_solve_does_after_random_changes() {
    let (mut occluded, mut strays) = (0, 0);
    for seed in 0..100 {
        let mut building = Building::random(seed);
        let has_zones = seed % 4 > 0;
        let core = if has_zones { building.rig().core } else { Propagator::default() };
        let (mut kept, mut blocks) = (Playback { core, voices: BTreeMap::new() }, BTreeMap::new());
        let mut listener = building.anywhere();
        for id in 0..SOUNDS {
            kept.core.sounds.set(SoundId(id), Sound { reverberant: id > 1, ..sound(id, building.anywhere(), LOOP) });
        }
        for _ in 0..60 {
            let (point, rng) = (building.anywhere(), &mut building.rng);
            let block = rng.random_range(0..BLOCKS);
            match rng.random_range(0..8) {
                0 | 1 => {
                    let size = vec3(rng.random_range(0.2..6.0), 6.0, rng.random_range(0.2..0.6));
                    blocks.insert(block, (point.with_y(0.0), size));
                    kept.put_block(block, blocks[&block]);
                }
                2 => {
                    blocks.remove(&block);
                    kept.core.obstacles.colliders.remove(BodyId(block));
                }
                3 => {
                    let Some((center, _)) = blocks.get_mut(&block) else { continue };
                    *center = center.move_towards(point.with_y(0.0), 1.0);
                    kept.core.obstacles.colliders.place(BodyId(block), Affine3A::from_translation(*center));
                }
                4 => kept.core.sounds.place(SoundId(rng.random_range(0..SOUNDS)), point, Vec3::NEG_Z),
                5 if has_zones && !building.portals.is_empty() => {
                    let index = rng.random_range(0..building.portals.len());
                    let mut portal: Portal = building.portals[index].0.clone();
                    portal.door.openness = rng.random_range(-0.5..1.5f32).clamp(0.0, 1.0);
                    kept.core.scene.set_portal(PortalId(index as u64), portal);
                }
                _ => listener = listener.move_towards(point, [0.1, 0.5, 100.0][rng.random_range(0..3)]),
            }
            kept.run(listener, rng.random_range(0..6));
        }
        kept.run(listener, SETTLING_TICKS);

        let mut fresh = Playback { core: Snapshot::of(&kept.core).restore().unwrap(), voices: BTreeMap::new() };
        blocks.iter().for_each(|(&id, &block)| fresh.put_block(id, block));
        fresh.run(listener, SETTLING_TICKS);
        for id in 0..SOUNDS {
            let error = (kept.level_of(id) - fresh.level_of(id)).abs();
            if kept.is_occluded(id) || fresh.is_occluded(id) {
                occluded += 1;
                strays += usize::from(error > 1.0);
            } else {
                assert!(error < 0.5, "seed {seed}, sound {id}: {} against {}", kept.level_of(id), fresh.level_of(id));
            }
        }
    }
    // Bounced rays find a way through clutter by chance, and a sound keeps the way that it has.
    assert!(occluded > 50 && strays * 20 < occluded, "{strays} of {occluded} occluded sounds are over 1 dB out");
}
