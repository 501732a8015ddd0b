//! A scene saved as JSON, for bug reports, fixtures and benchmarks.

mod ranges;

use glam::Vec3;
use serde::de::Error as _;
use serde::{Deserialize, Serialize};

use crate::engine::{Full, Limited, Propagator};
use crate::geometry::is_usable_point;
use crate::scene::{Bed, BedId, Holders, Portal, PortalId, Sound, SoundId, Zone, ZoneId};
use crate::settings::Settings;

const FORMAT_VERSION: u64 = 1;

/// Everything that decides what the listener hears.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    format_version: u64,
    settings: Settings,
    /// Where the listener stood, if there was one.
    pub listener: Option<Vec3>,
    #[serde(default)]
    listener_holders: Holders,
    /// Where any further listeners stood, and what they were attached to.
    #[serde(default)]
    other_listeners: Vec<(Vec3, Holders)>,
    zones: Vec<(ZoneId, Zone)>,
    portals: Vec<(PortalId, Portal)>,
    /// The beds, by id.
    pub beds: Vec<(BedId, Bed)>,
    /// The point sounds that were playing, by id.
    #[serde(default)]
    pub sounds: Vec<(SoundId, Sound)>,
}

impl Snapshot {
    /// Copies the propagator's scene and settings.
    pub fn of(propagator: &Propagator) -> Self {
        let scene = &propagator.scene;
        let playing = propagator.sounds.iter().filter(|(_, sound)| is_usable_point(sound.position));
        let mut sounds: Vec<_> = playing.map(|(id, sound)| (id, sound.clone())).collect();
        sounds.sort_by_key(|&(id, _)| id);
        let others = propagator.listeners().skip(1);
        let others =
            others.filter_map(|pose| Some((pose.position.filter(|&it| is_usable_point(it))?, pose.holders.clone())));
        Self {
            format_version: FORMAT_VERSION,
            settings: propagator.settings(),
            listener: propagator.listener_position(),
            listener_holders: propagator.pose(0).holders.clone(),
            other_listeners: others.collect(),
            zones: scene.zones.to_vec(|placed| placed.zone.clone()),
            portals: scene.portals.to_vec(|placed| placed.portal.clone()),
            beds: scene.beds.to_vec(|placed| placed.bed.clone()),
            sounds,
        }
    }

    /// A propagator that holds the saved scene.
    pub fn restore(&self) -> Result<Propagator, Full> {
        let mut propagator = Propagator::default();
        propagator.set_settings(self.settings);
        let others = self.other_listeners.iter().map(|(position, holders)| (Some(*position), holders));
        for (index, (position, holders)) in
            [(self.listener, &self.listener_holders)].into_iter().chain(others).enumerate()
        {
            if let Some(pose) = propagator.listener_mut(index) {
                (pose.position, pose.holders) = (position, holders.clone());
            }
        }
        for (id, zone) in &self.zones {
            propagator.admit(Limited::Zone(*id))?;
            propagator.scene.set_zone(*id, zone.clone());
        }
        for (id, portal) in &self.portals {
            propagator.admit(Limited::Portal(*id))?;
            propagator.scene.set_portal(*id, portal.clone());
        }
        for (id, bed) in &self.beds {
            propagator.admit(Limited::Bed(*id))?;
            propagator.scene.set_bed(*id, bed.clone());
        }
        for (id, sound) in &self.sounds {
            propagator.admit(Limited::Sound(*id))?;
            propagator.sounds.set(*id, sound.clone());
        }
        Ok(propagator)
    }

    /// The file's text.
    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string_pretty(self)
    }

    /// Reads a file's text, with or without the byte order mark that Windows editors add.
    pub fn from_json(text: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format_version: u64,
        }
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str::<Header>(text)?.format_version {
            FORMAT_VERSION => {
                let snapshot: Self = serde_json::from_str(text)?;
                let mut plays: Vec<_> =
                    snapshot.sounds.iter().flat_map(|(_, sound)| &sound.plays).map(|play| play.id).collect();
                plays.sort_unstable();
                let twin = plays
                    .windows(2)
                    .find(|pair| pair[0] == pair[1])
                    .map(|pair| format!("play {} is there twice", pair[0].0));
                let fault = ranges::fault_in(&serde_json::from_str(text)?, "").map(|fault| fault[1..].to_owned());
                fault.or(twin).map_or(Ok(snapshot), |fault| Err(serde_json::Error::custom(fault)))
            }
            other => Err(serde_json::Error::custom(format!(
                "this snapshot has format {other} and this build reads format {FORMAT_VERSION}; update the addon"
            ))),
        }
    }
}
