//! The reverb of one sound: which rooms it rings in, and how much of that is heard.

use super::balance::{EnergyBalance, Site};
use super::decay::Decays;
use super::room::Room;
use super::shares::RoomShare;
use crate::paths::{Arrival, Endpoint, Path};
use crate::scene::{RayStatistics, ReverbMode, Scene, ZoneId};
use crate::slots::Slot;
use crate::units::{Decibels, Hertz};

/// A second room that brings less than this share of what the first does is not given a reverb for it.
const MINOR_SHARE: f32 = 0.25;
/// How far a tail is drawn towards its dry sound, until this share of its power reaches the listener.
const LEAD: f32 = 0.7;
const IN_THE_DOORWAY: f32 = 0.35;
/// Within a zone, reverb fills the space behind any obstacle to within this.
const DEEPEST_SHADOW: Decibels = Decibels(-6.0);
/// A place that only rays know of is taken to be this many of its mean free paths across.
const BREADTH: f32 = 4.0;

/// Somewhere that rings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReverbSpace {
    Zone(ZoneId),
    /// What rays find round a listener who is in no zone.
    Surroundings,
}

/// One sound in one space.
#[derive(Clone, Copy)]
pub(crate) struct Excitation {
    pub space: ReverbSpace,
    /// The power that it gives the reverb there.
    pub power: f32,
    /// How that reaches the listener.
    pub heard: Arrival,
    /// The gain of `heard`, as a power.
    heard_power: f32,
}

/// The two rooms that matter most, and the outdoors. The first also stands for the rest.
#[derive(Clone, Copy)]
pub(crate) struct Wet {
    rings: [Option<Excitation>; 3],
    /// Where the treble of what gets into them ends.
    pub cutoff: Hertz,
    pub strength: ReverbStrength,
}

/// The power of a sound's reverb before any door or obstacle takes from it, against the sound at 1 m.
#[derive(Clone, Copy)]
pub(crate) struct ReverbStrength {
    /// That of the rooms, which is the same all over them.
    pub rooms: f32,
    /// That of the open air, which falls with distance as the dry sound does.
    pub open_air: f32,
}

impl ReverbStrength {
    const NONE: Self = Self { rooms: 0.0, open_air: 0.0 };

    pub fn total(self) -> f32 {
        self.rooms + self.open_air
    }

    fn add(&mut self, room: &Room, power: f32) {
        *(if room.is_outdoors { &mut self.open_air } else { &mut self.rooms }) += power;
    }
}

impl Wet {
    pub const NONE: Self = Self { rings: [None; 3], cutoff: Hertz::OPEN, strength: ReverbStrength::NONE };

    pub fn rings(&self) -> impl Iterator<Item = &Excitation> {
        self.rings.iter().flatten()
    }

    /// The power that reaches the listener.
    pub fn power(&self) -> f32 {
        self.rings().map(|ring| ring.heard_power).sum()
    }

    /// The same as a level.
    pub fn level(&self) -> Decibels {
        Decibels::from_power(self.power()).max(Decibels::SILENT)
    }

    /// The side that most of it comes from.
    fn loudest(&self) -> Option<Arrival> {
        self.rings().map(|ring| ring.heard).max_by(|a, b| a.gain.0.total_cmp(&b.gain.0))
    }

    /// Draws another room's tail towards the opening that the dry sound comes by. A diffuse field leaves by every
    /// opening alike, but the ear goes by what arrives first.
    pub fn led_by(mut self, dry: &Arrival) -> Self {
        for ring in self.rings.iter_mut().flatten().filter(|_| dry.opening.is_some()) {
            let nearness = ring.heard_power / (ring.power * IN_THE_DOORWAY).max(f32::MIN_POSITIVE);
            ring.heard.aim_towards(dry, LEAD * (1.0 - nearness).max(0.0) * f32::from(ring.heard.spread < 1.0));
        }
        self
    }

    pub fn scaled(mut self, gain: Decibels) -> Self {
        let factor = gain.power();
        self.rings.iter_mut().flatten().for_each(|ring| ring.scale(gain, factor));
        self
    }
}

/// The reverb round one root.
#[derive(Default)]
pub(crate) struct Acoustics {
    pub field: EnergyBalance,
    /// The place that rays find round the root, and its mean free path.
    surroundings: Option<(Room, f32)>,
}

impl Acoustics {
    /// Whether the reverb between two ends is that of what rays find, and not of the zones.
    pub fn goes_by_rays(scene: &Scene, root: &Endpoint, far: Option<&Endpoint>) -> bool {
        let is_measured_air = |zone: Slot| {
            let zone = &scene.zones[zone].zone;
            zone.outdoors && zone.reverb == ReverbMode::Measured
        };
        root.zone
            .is_none_or(|zone| is_measured_air(zone) && far.is_none_or(|far| far.zone.is_none_or(|far| far == zone)))
    }

    /// Takes up what rays have found round the root.
    pub fn surround(&mut self, rays: Option<RayStatistics>, site: &Site) {
        self.surroundings =
            rays.map(|rays| (Room::of_rays(&rays, site.terrain.settings, site.formula), rays.mean_path));
    }

    /// What stands for the route from a far end when only its reverb arrives.
    pub fn reverb_only_path(&self, far: &Endpoint, wet: &Wet) -> Option<Path> {
        let ((length, exit), heard) = self.field.strongest_path_from(far).zip(wet.loudest())?;
        let arrival = Arrival { gain: Decibels::SILENT, length, ..heard };
        wet.level().is_audible().then(|| Path::straight(arrival, (exit - far.position).normalize_or(heard.direction)))
    }

    /// The space that the root is in.
    pub(crate) fn home(&self, scene: &Scene) -> Option<ReverbSpace> {
        Some(self.field.root?.zone.map_or(ReverbSpace::Surroundings, |zone| ReverbSpace::Zone(scene.zones.id(zone))))
    }

    /// A space, and how its reverb arrives at the root. `None` if it does not.
    pub(crate) fn space(&self, scene: &Scene, space: ReverbSpace) -> Option<(&Room, Arrival)> {
        match space {
            ReverbSpace::Zone(id) => {
                scene.zones.slot(id).and_then(|zone| self.field.room(zone).zip(self.field.arrival(zone)))
            }
            ReverbSpace::Surroundings => self
                .surroundings
                .as_ref()
                .map(|(room, _)| (room, Arrival { gain: Decibels::from_power(room.reflected), ..Arrival::ALL_ROUND })),
        }
    }

    /// The most power that the reverb from a far end can have, if that can be told. It is far quicker to ask than
    /// [`Self::wet`].
    pub fn most_from(&self, scene: &Scene, far: &Endpoint) -> Option<f32> {
        let goes_by_zones = !Self::goes_by_rays(scene, self.field.root.as_ref()?, Some(far));
        goes_by_zones.then(|| self.field.most_from(scene, far))?
    }

    /// The same for anywhere in the far end's room, which is quicker again.
    pub fn most_from_room(&self, far: &Endpoint) -> Option<f32> {
        self.field.root?.zone.and(self.field.most_from_room(far.zone?))
    }

    /// The reverb of a sound of 0 dB at 1 m between the root and a far end, whose best route is known if it has one.
    pub fn wet(&self, scene: &Scene, far: &Endpoint, path: Option<&Path>) -> Wet {
        let Some(root) = &self.field.root else { return Wet::NONE };
        let meters = path.map_or(root.position.distance(far.position), |path| path.arrival.length);
        let (shadow, cutoff) = path.map_or((Decibels::UNITY, Hertz::OPEN), |path| path.occlusion.for_reverb());
        if far.zone.is_some() && !Self::goes_by_rays(scene, root, Some(far)) {
            return self.by_zones(scene, far, meters).scaled(shadow.max(DEEPEST_SHADOW));
        }
        // Nothing is known of the far end's room, so it rings in the root's, as far as it can get there.
        let by_rays = Self::goes_by_rays(scene, root, Some(far));
        let space = if by_rays { Some(ReverbSpace::Surroundings) } else { self.home(scene) };
        let Some((space, (room, heard))) =
            space.zip(space.and_then(|space| self.space(scene, space))).filter(|_| path.is_some())
        else {
            return Wet::NONE;
        };
        let breadth = self
            .surroundings
            .filter(|_| by_rays)
            .map_or((room.loss / 4.0).sqrt() * BREADTH, |(_, path)| path * BREADTH);
        let nearness = if room.is_outdoors { 1.0 } else { (breadth / meters).min(1.0).powi(2) };
        let (power, mut strength) = (room.response(meters) * nearness, ReverbStrength::NONE);
        strength.add(room, power * room.reflected);
        Wet { rings: [Some(Excitation::new(space, power, heard)), None, None], cutoff, strength }.scaled(shadow)
    }

    /// The same for a known route, given what it was with none. Only the open air's tail depends on the route's length.
    pub fn along(&self, scene: &Scene, far: &Endpoint, unrouted: &Wet, path: &Path) -> Wet {
        let is_zoned = |root: &Endpoint| far.zone.is_some() && !Self::goes_by_rays(scene, root, Some(far));
        let Some(root) = self.field.root.filter(|root| is_zoned(root) && unrouted.rings().next().is_some()) else {
            return self.wet(scene, far, Some(path));
        };
        let mut wet = *unrouted;
        let factor = (root.position.distance(far.position).max(1.0) / path.arrival.length.max(1.0)).powi(2);
        wet.strength.open_air *= factor;
        if let [_, _, Some(outdoors)] = &mut wet.rings {
            outdoors.scale(Decibels::from_power(factor), factor);
        }
        wet.scaled(path.occlusion.for_reverb().0.max(DEEPEST_SHADOW))
    }

    fn by_zones(&self, scene: &Scene, far: &Endpoint, meters: f32) -> Wet {
        let (mut strength, mut with_doors_open, mut in_rooms, mut outdoors) = (ReverbStrength::NONE, 0.0, 0.0, None);
        let [mut first, mut second] = [RoomPower::default(); 2];
        self.field.for_each_share(scene, far, |room, RoomShare { zone, share, when_open, .. }| {
            let (power, reaching) = (room.response(meters) * share, self.field.cells[zone].heard());
            if reaching == 0.0 {
                return;
            }
            strength.add(room, power * room.reflected);
            let mut excited = RoomPower { zone, power, heard: power * reaching };
            if room.is_outdoors {
                outdoors = Some(excited).filter(|_| far.zone == Some(zone));
                return;
            }
            in_rooms += excited.heard;
            with_doors_open += room.response(meters) * when_open * reaching;
            // A room may be seen through several openings.
            for held in [&mut first, &mut second].into_iter().filter(|held| held.zone == zone) {
                let RoomPower { power, heard, .. } = std::mem::take(held);
                (excited.power, excited.heard) = (excited.power + power, excited.heard + heard);
            }
            if second.heard > first.heard {
                std::mem::swap(&mut first, &mut second);
            }
            if excited.heard >= first.heard {
                [first, second] = [excited, first];
            } else if excited.heard >= second.heard {
                second = excited;
            }
        });
        // A sound beside the door of a livelier room is loudest in there. Shutting that door must not lower its strength.
        strength.rooms = strength.rooms.max(with_doors_open);
        let second = Some(second).filter(|second| second.heard > MINOR_SHARE * first.heard);
        let wanted = in_rooms - second.map_or(0.0, |second| second.heard);
        let first = (first.heard > 0.0).then(|| RoomPower { power: first.power * (wanted / first.heard), ..first });
        let ring = |RoomPower { zone, power, .. }| {
            Some(Excitation::new(ReverbSpace::Zone(scene.zones.id(zone)), power, self.field.arrival(zone)?))
        };
        Wet { rings: [first, second, outdoors].map(|excited| excited.and_then(ring)), strength, ..Wet::NONE }
    }

    /// The seconds that a sound's reverb takes to fall 60 dB. `decays` must have followed this field. Without them,
    /// each room's own time counts.
    pub fn decay(&self, scene: &Scene, wet: &Wet, decays: Option<&Decays>) -> f32 {
        let seconds = |ring: &Excitation| {
            let coupled = if let ReverbSpace::Zone(id) = ring.space {
                scene.zones.slot(id).and_then(|zone| decays?.of(zone))
            } else {
                None
            };
            coupled.or_else(|| Some(self.space(scene, ring.space)?.0.profile.decay)).unwrap_or(0.0)
        };
        let whole = wet.power().max(f32::MIN_POSITIVE);
        wet.rings().map(|ring| seconds(ring) * (ring.heard_power / whole)).sum()
    }
}

impl Excitation {
    fn new(space: ReverbSpace, power: f32, heard: Arrival) -> Self {
        let gain = (heard.gain + Decibels::from_power(power)).max(Decibels::SILENT);
        Self { space, power, heard: Arrival { gain, ..heard }, heard_power: gain.power() }
    }

    /// `factor` is the gain as a power.
    fn scale(&mut self, gain: Decibels, factor: f32) {
        (self.power, self.heard_power) = (self.power * factor, self.heard_power * factor);
        self.heard.gain = self.heard.gain + gain;
    }
}

/// The power that a sound gives a zone's reverb, and how much of that is heard.
#[derive(Clone, Copy, Default)]
struct RoomPower {
    zone: Slot,
    power: f32,
    heard: f32,
}
