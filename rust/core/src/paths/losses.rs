//! Itemises the losses of a path, for the Why panel.

use glam::Vec3;

use super::bends_and_air::{air_cutoff, bend_cutoff};
use super::endpoint::{EndpointPair, SearchRoot, doors_between};
use super::finder::PathFinder;
use super::path::Path;
use super::taut_line::LineMeasure;
use super::transmission::Transmission;
use super::water::Immersion;
use crate::scene::{HighShelf, PortalId, Scene, World, ZoneId};
use crate::units::{Decibels, Hertz, spreading};

/// Something that changes a sound between its source and the listener.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The base volume of the source's zone.
    SourceZone(ZoneId),
    /// A point sound's spreading over this many metres.
    Distance(f32),
    /// A bed's spreading over this many metres of a zone.
    Room(ZoneId, f32),
    /// A door or a pane.
    Portal(PortalId),
    /// The walls between two zones.
    Wall,
    /// The surface of water.
    WaterSurface,
    /// The distance of a bed that fills an open zone or a body of water.
    Outside(ZoneId, f32),
    /// Diffraction at the edges of the openings.
    Bends,
    /// The zones' loss for each metre.
    Muffling,
    /// Colliders, with the amount of occlusion from 0 to 1.
    Occlusion(f32),
    /// Air absorption.
    Air,
    /// The source's emission cone, when the path leaves outside it.
    Cone,
    /// The source's distance filter, which the player hears in place of air absorption.
    DistanceFilter(HighShelf),
    /// What arrives by paths other than the loudest.
    OtherPaths,
    /// Reverb that takes this many seconds to die away.
    Reverb(f32),
    /// Whatever lies between the listener and the open air, in a level with no zones.
    Shelter,
}

/// One line of an [`crate::solver::Explanation`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Loss {
    /// What causes the loss.
    pub cause: Cause,
    /// What it adds to the level, which is usually negative.
    pub gain: Decibels,
    /// The low-pass cutoff that it would give by itself.
    pub cutoff: Hertz,
}

impl Loss {
    /// The loss at the water's surface, if the sound crosses it.
    pub(crate) fn of_water(immersion: Immersion) -> Option<Self> {
        immersion.transmission().map(|Transmission { gain, cutoff }| Self { cause: Cause::WaterSurface, gain, cutoff })
    }

    pub(crate) fn of(cause: Cause, gain: Decibels) -> Self {
        Self { cause, gain, cutoff: Hertz::OPEN }
    }
}

impl PathFinder {
    /// The losses of one of the found paths. The search must have been from the source.
    pub fn itemise(&mut self, world: &World, pair: EndpointPair, path: &Path) -> Vec<Loss> {
        let (scene, endpoints) = (world.scene, pair.outwards());
        let is_zoned = world.settings.enabled && endpoints.iter().all(|endpoint| endpoint.zone.is_some());
        let zone = endpoints[0].zone.filter(|_| is_zoned);
        let LineMeasure { length, mut muffling, .. } = self.retrace(scene, zone, pair, path);
        let mut losses = vec![Loss::of(Cause::Distance(length), spreading(length))];
        losses.extend(doors_between(endpoints, self.line.portals()).filter(|_| is_zoned).map(|(portal, share)| {
            let Transmission { gain, cutoff } = Transmission::of_door(&scene.portals[portal], share);
            Loss { cause: Cause::Portal(scene.portals.id(portal)), gain, cutoff }
        }));
        if let (true, None, [Some(near), Some(far)]) = (is_zoned, path.chain, endpoints.map(|endpoint| endpoint.zone)) {
            let wall = || Transmission::of_walls(scene, [near, far], endpoints.map(|it| it.position), Decibels::SILENT);
            let wall = path.is_through_wall.then(wall).flatten();
            losses.extend(wall.map(|Transmission { gain, cutoff }| Loss { cause: Cause::Wall, gain, cutoff }));
            let [near, far] = [near, far].map(|zone| scene.zones[zone].zone.muffling_db_per_meter);
            muffling = Decibels(-near.midpoint(far) * length);
        }
        if world.settings.enabled {
            muffling = muffling + scene.overlay_muffling(pair.line());
        }
        losses.push(Loss { cause: Cause::Bends, gain: path.bends, cutoff: bend_cutoff(path.bends) });
        // Negative muffling can at most undo the other losses.
        muffling = muffling.min(Decibels(-losses.iter().map(|loss| loss.gain.0).sum::<f32>()));
        losses.extend((muffling != Decibels::UNITY).then_some(Loss::of(Cause::Muffling, muffling)));
        let (cause, air) =
            (Cause::Occlusion(path.occlusion.amount), air_cutoff(length * world.settings.air_absorption));
        losses.push(Loss { cause, gain: path.occlusion.gain, cutoff: path.occlusion.cutoff });
        losses.push(Loss { cause: Cause::Air, gain: Decibels::UNITY, cutoff: air });
        losses
    }

    /// The corners of one of the found paths, from the source to the listener.
    pub fn points(&mut self, scene: &Scene, pair: EndpointPair, path: &Path) -> Vec<Vec3> {
        self.retrace(scene, None, pair, path);
        let mut waypoints: Vec<_> = (0..self.line.portals().count()).map(|index| self.line.waypoint(index).1).collect();
        if pair.search_root == SearchRoot::Listener {
            waypoints.reverse();
        }
        let diffraction = path.occlusion.diffraction.map(|diffraction| diffraction.position);
        [pair.source.position].into_iter().chain(waypoints).chain(diffraction).chain([pair.listener.position]).collect()
    }
}
