//! Reads one of Godot's `AudioStreamPlayer3D` nodes as a point sound. Nothing here changes the player.

use glam::Vec3;
use godot::classes::AudioStreamPlayer3D;
use godot::classes::audio_stream_player_3d::AttenuationModel;
use godot::prelude::*;
use propagation_core::scene::{Attenuation, Cone, DistanceFilter, Falloff, Sound};
use propagation_core::{Decibels, Hertz};

use super::declaration::{SoundDeclaration, SoundRouting};
use super::player_options::PlayerOptions;
use super::{carriers_of, holders_of};
use crate::convert::{placement, to_level};
use crate::input::{LOUDEST_DB, LOUDEST_NOISE_DB, PITCHES};

/// Players at or under a node in this group are never adopted.
pub const IGNORE_GROUP: &str = "audio_propagation_ignore";

pub fn is_opted_out(player: &Gd<Node>) -> bool {
    let group = StringName::from(IGNORE_GROUP);
    std::iter::successors(Some(player.clone()), |node| node.get_parent()).any(|node| node.is_in_group(&group))
}

/// The properties that a game may change at any moment. Godot checks few of them, so they are clamped here. That is
/// done without a warning, since the game ran without one before.
#[derive(Clone, PartialEq)]
pub struct PlayerProperties {
    pub bus: StringName,
    pub volume: Decibels,
    pitch: f32,
    attenuation: Attenuation,
    filter: DistanceFilter,
    /// It faces along -Z until the player's transform is applied.
    cone: Option<Cone>,
    panning_strength: f32,
}

/// NaN becomes the low end.
fn within(value: f32, low: f32, high: f32) -> f32 {
    if value >= low { value.min(high) } else { low }
}

impl PlayerProperties {
    pub fn of(player: &AudioStreamPlayer3D) -> Self {
        let falloff = match player.get_attenuation_model() {
            AttenuationModel::INVERSE_DISTANCE => Falloff::Inverse,
            AttenuationModel::INVERSE_SQUARE_DISTANCE => Falloff::InverseSquare,
            AttenuationModel::LOGARITHMIC => Falloff::Logarithmic,
            _ => Falloff::Disabled,
        };
        Self {
            bus: player.get_bus(),
            volume: Decibels(within(player.get_volume_db(), Decibels::SILENT.0, LOUDEST_NOISE_DB as f32)),
            pitch: within(player.get_pitch_scale(), *PITCHES.start() as f32, *PITCHES.end() as f32),
            attenuation: Attenuation {
                falloff,
                unit_size: within(player.get_unit_size(), 1e-6, 1e9),
                max_level: Decibels(within(player.get_max_db(), Decibels::SILENT.0, LOUDEST_DB as f32)),
                max_distance: Some(player.get_max_distance()).filter(|meters| meters.is_normal()),
            },
            filter: DistanceFilter {
                cutoff: Hertz(within(player.get_attenuation_filter_cutoff_hz(), 1.0, 96_000.0)),
                depth: Decibels(within(player.get_attenuation_filter_db(), -1000.0, 20.0)),
            },
            cone: player.is_emission_angle_enabled().then(|| Cone {
                forward: Vec3::NEG_Z,
                angle: within(player.get_emission_angle(), 0.0, 90.0).to_radians(),
                treble: Decibels(within(player.get_emission_angle_filter_attenuation_db(), -1000.0, 20.0)),
            }),
            panning_strength: within(player.get_panning_strength(), 0.0, 1000.0),
        }
    }

    /// The player as the core sees it, with nothing playing. It has no Doppler, since Godot applies that itself.
    pub fn declare(&self, player: &Gd<AudioStreamPlayer3D>, options: &PlayerOptions) -> SoundDeclaration {
        let transform = placement(player);
        let forward = -Vec3::from(transform.z_axis).normalize_or(Vec3::Z);
        let sound = Sound {
            name: player.get_name().to_string(),
            position: transform.translation.into(),
            volume: self.volume,
            pitch: self.pitch,
            attenuation: self.attenuation.clone(),
            cone: self.cone.map(|cone| Cone { forward, ..cone }),
            distance_filter: Some(self.filter),
            priority: options.priority,
            occluded: options.use_occlusion,
            reverberant: options.allow_reverb_send,
            reverb_send: to_level(options.reverb_send_db),
            carriers: carriers_of(player.clone().upcast()),
            holders: holders_of(player.clone().upcast()),
            delayed: options.use_delay,
            ..Sound::default()
        };
        let (bus, category) = (self.bus.clone(), options.category.clone());
        let routing = SoundRouting { bus, category, panning_strength: self.panning_strength, pans_as_godot: true };
        SoundDeclaration { sound, plays: Vec::new(), routing }
    }
}

/// Reads a whole player at once. One that has opted out is heard as in the open.
pub fn declare_player(player: &Gd<AudioStreamPlayer3D>) -> SoundDeclaration {
    let node = player.clone().upcast();
    let mut declaration = PlayerProperties::of(player).declare(player, &PlayerOptions::of(&node));
    declaration.sound.propagated = !is_opted_out(&node);
    declaration
}
