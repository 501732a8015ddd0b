//! Turns the energy balance round one point into the reverb of any one sound.

use ordered_float::OrderedFloat;

use super::balance::{EnergyBalance, LocalResponse};
use super::decay::Decays;
use super::overlay::is_water;
use super::room::Room;
use super::sends::{LoudestRooms, RoomPower, SendTone};
use super::shares::RoomShare;
use super::wet::{Excitation, ReverbSpace, ReverbStrength, Wet};
use crate::paths::{Arrival, Crossing, Endpoint, Immersion, Path};
use crate::scene::{RayStatistics, ReverbMode, Scene, World};
use crate::slots::Slot;
use crate::units::{Decibels, Hertz};

/// Within a zone, occlusion takes no more than this from the reverb, because a diffuse field fills the space behind any
/// obstacle.
pub(super) const DEEPEST_SHADOW: Decibels = Decibels(-6.0);
/// A space that is known only from rays is assumed to be this many mean free paths across.
const BREADTH: f32 = 4.0;

/// The reverb round one root, which is usually the listener.
#[derive(Default)]
pub(crate) struct Acoustics {
    pub balance: EnergyBalance,
    /// The index of the listener at the root.
    pub listener: usize,
    /// The room that bounced rays have found round the root, with its mean free path.
    surroundings: Option<(Room, f32)>,
}

impl Acoustics {
    /// One that answers queries. It skips the directions that only playback needs, and never uses a stale measurement.
    pub fn for_queries() -> Self {
        let mut acoustics = Self::default();
        acoustics.balance.is_for_queries = true;
        acoustics
    }

    /// Whether the reverb between two endpoints comes from bounced rays rather than from the zones.
    pub fn uses_rays(scene: &Scene, root: &Endpoint, far: Option<&Endpoint>) -> bool {
        let is_measured_air = |zone: Slot| {
            let zone = &scene.zones[zone].zone;
            zone.outdoors && zone.reverb == ReverbMode::Measured
        };
        root.zone
            .is_none_or(|zone| is_measured_air(zone) && far.is_none_or(|far| far.zone.is_none_or(|far| far == zone)))
    }

    /// Sets the room round the root from the statistics of bounced rays.
    pub fn set_surroundings(&mut self, rays: Option<RayStatistics>, world: &World) {
        self.surroundings = rays.map(|rays| (Room::of_rays(&rays, world.settings, world.formula), rays.mean_path));
    }

    /// A silent path with the length and direction of the reverb, for a sound of which only the reverb arrives.
    pub fn reverb_only_path(&self, far: &Endpoint, wet: &Wet) -> Option<Path> {
        let straight = self.balance.root.map(|root| (root.position.distance(far.position), root.position));
        let ((length, exit), heard) = self.balance.strongest_path_from(far).or(straight).zip(wet.loudest())?;
        let arrival = Arrival { gain: Decibels::SILENT, length, ..heard };
        wet.level().is_audible().then(|| Path::straight(arrival, (exit - far.position).normalize_or(heard.direction)))
    }

    /// The space that the root is in.
    pub(crate) fn home(&self, scene: &Scene) -> Option<ReverbSpace> {
        Some(
            self.balance
                .root?
                .zone
                .map_or(ReverbSpace::Surroundings(self.listener), |zone| ReverbSpace::Zone(scene.zones.id(zone))),
        )
    }

    /// A space's room, and how its reverb arrives at the root. `None` if none of it does.
    pub(crate) fn space(&self, scene: &Scene, space: ReverbSpace) -> Option<(&Room, Arrival)> {
        let (room, mut heard) = self.space_in_air(scene, space)?;
        let is_submerged = self.balance.root.is_some_and(|root| scene.is_under_water(root.position));
        Immersion::of_ends([scene.water_zones > 0 && is_water(scene, space), is_submerged]).apply(&mut heard);
        Some((room, heard))
    }

    /// The same, leaving out what water does.
    fn space_in_air(&self, scene: &Scene, space: ReverbSpace) -> Option<(&Room, Arrival)> {
        match space {
            ReverbSpace::Zone(id) => {
                let zone = scene.zones.slot(id)?;
                let heard = match scene.zones[zone].zone.is_overlay() {
                    true => self.overlay_return(scene, zone, self.balance.root?.position)?.0,
                    false => self.balance.arrival(zone)?,
                };
                Some((self.balance.room(zone)?, heard))
            }
            ReverbSpace::Surroundings(listener) => {
                self.surroundings.as_ref().filter(|_| listener == self.listener).map(|(room, _)| {
                    (room, Arrival { gain: Decibels::from_power(room.reflected), ..Arrival::ALL_ROUND })
                })
            }
        }
    }

    /// An upper bound on the power of the reverb from a far endpoint, if there is one. It is far quicker than
    /// [`Self::wet`].
    pub fn max_power_from(&self, scene: &Scene, far: &Endpoint) -> Option<f32> {
        let uses_zones = !Self::uses_rays(scene, self.balance.root.as_ref()?, Some(far));
        uses_zones.then(|| self.balance.max_power_from(scene, far))?
    }

    /// An upper bound for anywhere in the far endpoint's room, which is quicker still.
    pub fn max_power_from_room(&self, far: &Endpoint) -> Option<f32> {
        self.balance.root?.zone.and(self.balance.max_power_from_room(far.zone?))
    }

    /// The reverb between the root and a far endpoint, for a sound of 0 dB at 1 m. `path` is its best path, if that is
    /// known.
    pub fn wet(&self, scene: &Scene, far: &Endpoint, path: Option<&Path>) -> Wet {
        let Some(root) = &self.balance.root else { return Wet::NONE };
        let meters = path.map_or(root.position.distance(far.position), |path| path.arrival.length);
        let (shadow, cutoff) = path.map_or((Decibels::UNITY, Hertz::OPEN), |path| path.occlusion.for_reverb());
        if far.zone.is_some() && !Self::uses_rays(scene, root, Some(far)) {
            let shadow = path.map_or(Decibels::UNITY, |path| self.shadow_in_zones(scene, far, path));
            return self.wet_in_zones(scene, far, meters).scaled(shadow);
        }
        // Nothing is known about the far endpoint's room, so the sound excites the root's room, as far as its path gets
        // there.
        let by_rays = Self::uses_rays(scene, root, Some(far));
        let space = if by_rays { Some(ReverbSpace::Surroundings(self.listener)) } else { self.home(scene) };
        let Some((space, (room, heard))) =
            space.zip(space.and_then(|space| self.space_in_air(scene, space))).filter(|_| path.is_some())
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
        Wet { excitations: [Some(Excitation::new(space, power, heard)), None, None, None, None], cutoff, strength }
            .scaled(shadow)
    }

    /// As [`Self::wet`] with a path, but quicker because it starts from `diffuse`, the result with no path.
    pub fn along(&self, scene: &Scene, far: &Endpoint, diffuse: &Wet, path: &Path) -> Wet {
        let is_zoned = |root: &Endpoint| far.zone.is_some() && !Self::uses_rays(scene, root, Some(far));
        let Some(root) = self.balance.root.filter(|root| is_zoned(root) && diffuse.excitations().next().is_some())
        else {
            return self.wet(scene, far, Some(path));
        };
        let mut wet = *diffuse;
        let factor = (root.position.distance(far.position).max(1.0) / path.arrival.length.max(1.0)).powi(2);
        wet.strength.open_air *= factor;
        if let [_, _, Some(outdoors), ..] = &mut wet.excitations {
            outdoors.scale(Decibels::from_power(factor), factor);
        }
        wet.scaled(self.shadow_in_zones(scene, far, path))
    }

    /// What a path's occlusion takes from the reverb. The cells of a bent room have already taken what its own corners
    /// do.
    fn shadow_in_zones(&self, scene: &Scene, far: &Endpoint, path: &Path) -> Decibels {
        let shadow = path.occlusion.for_reverb().0.max(DEEPEST_SHADOW);
        let Some(root) = self.balance.root.filter(|_| shadow < Decibels::UNITY) else { return shadow };
        let sight = |from: &Endpoint, to: &Endpoint| {
            let placed = Some(&scene.zones[from.zone?]).filter(|placed| !placed.cells.list.is_empty())?;
            let exit = || {
                let exits =
                    Crossing::all_into(scene, None, from.zone?).map(|it| scene.portals[it.portal()].opening.center);
                exits.min_by_key(|exit| OrderedFloat(from.position.distance(*exit) + exit.distance(to.position)))
            };
            Some(placed.region.beam_sight([from.position, if from.zone == to.zone { to.position } else { exit()? }]))
        };
        Decibels(shadow.0 * sight(&root, far).unwrap_or(1.0).min(sight(far, &root).unwrap_or(1.0)))
    }

    fn wet_in_zones(&self, scene: &Scene, far: &Endpoint, meters: f32) -> Wet {
        let (mut strength, mut with_doors_open, mut tone) = (ReverbStrength::NONE, 0.0, SendTone::default());
        let (mut rooms, mut outdoors, mut ringing) = (LoudestRooms::default(), None, RoomPower::default());
        let neighbour = far.zone.and_then(|zone| self.balance.ringing_neighbour(zone));
        self.balance.for_each_share(scene, far, |room, seen @ RoomShare { zone, share, when_open, cutoff, .. }| {
            let entry = &self.balance.entries[zone];
            if entry.heard() == 0.0 {
                return;
            }
            let LocalResponse { power, focus } = self.balance.response_to(scene, far, room, &seen, meters);
            strength.add(room, power * share * room.reflected);
            let heard = power * share * entry.heard();
            let mut excited = RoomPower { zone, heard, focus, entering: heard * cutoff.0 };
            if room.is_outdoors {
                outdoors = Some(excited).filter(|_| far.zone == Some(zone));
                return;
            }
            with_doors_open += power * when_open * entry.heard();
            if let Some((livelier, rung_on)) = neighbour.filter(|&(livelier, _)| seen.by.is_none() || livelier == zone)
            {
                let moved = if livelier == zone { 1.0 } else { rung_on };
                ringing.absorb(excited.scaled(moved));
                (ringing.zone, excited) = (livelier, excited.scaled(1.0 - moved));
            }
            rooms.add(excited);
        });
        // A sound beside the door of a livelier room excites that room most. The loudness limit must not see its
        // strength fall when the door shuts.
        strength.rooms = strength.rooms.max(with_doors_open);
        let mut excitation = |excited @ RoomPower { zone, heard, focus, .. }| {
            let mut arrival = self.balance.arrival(zone).filter(|_| heard > 0.0)?;
            tone.add(&excited, arrival.cutoff);
            if let Some(direction) = focus.try_normalize() {
                (arrival.direction, arrival.spread) = (direction, 1.0 - focus.length());
            }
            let power = heard / self.balance.entries[zone].heard();
            Some(Excitation::new(ReverbSpace::Zone(scene.zones.id(zone)), power, arrival))
        };
        let [first, second] = rooms.finish();
        let excitations =
            [first, second, outdoors, Some(ringing), None].map(|excited| excited.and_then(&mut excitation));
        Wet { excitations, strength, cutoff: tone.cutoff() }
    }

    /// The seconds that a sound's reverb takes to fall 60 dB. `decays` must have followed this balance. Without it,
    /// coupling between rooms is ignored.
    pub fn decay(&self, scene: &Scene, wet: &Wet, decays: Option<&Decays>) -> f32 {
        let seconds = |excitation: &Excitation| {
            let coupled = if let ReverbSpace::Zone(id) = excitation.space {
                scene.zones.slot(id).and_then(|zone| decays?.of(zone))
            } else {
                None
            };
            coupled.or_else(|| Some(self.space(scene, excitation.space)?.0.profile.decay)).unwrap_or(0.0)
        };
        let whole = wet.power().max(f32::MIN_POSITIVE);
        wet.excitations().map(|excitation| seconds(excitation) * (excitation.heard_power / whole)).sum()
    }
}
