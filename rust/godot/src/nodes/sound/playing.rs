//! How a `PropagatedSound3D` starts to play, and what it tells the manager.

use glam::Vec3;
use godot::classes::Curve;
use godot::prelude::*;
use propagation_core::scene::{Attenuation, Cone, DistanceFilter, Falloff, PlayId, Sound};
use propagation_core::{Decibels, Hertz};

use super::{ActivePlay, PropagatedSound3D};
use crate::autoload::in_editor;
use crate::convert::{placement, to_level};
use crate::input::NO_STREAM;
use crate::nodes::declaration::{SoundDeclaration, SoundRouting};
use crate::streams::PreparedStream;

const CURVE_STEPS: usize = 128;
/// The latest position to start from, which is longer than any recording.
const LATEST_START_SECONDS: f64 = 1e6;

impl PropagatedSound3D {
    pub(super) fn start(&mut self, from: f64) {
        if in_editor() {
            return;
        }
        let (subject, mut seconds) = (self.subject(), 0.0);
        // A negative position is not warned about, since Godot silently starts from the beginning too.
        subject.set("from_position", &mut seconds, if from < 0.0 { 0.0 } else { from }, 0.0..=LATEST_START_SECONDS);
        let (stream, parameters) = (self.stream.clone(), self.parameters.clone());
        let prepared = {
            let _unbound = self.base_mut();
            stream.and_then(|stream| PreparedStream::of(&stream, seconds, &parameters, false))
        };
        let Some(prepared) = prepared else { return subject.warn_once("stream", || NO_STREAM.to_owned()) };
        let polyphony = if prepared.is_monophonic { 1 } else { self.max_polyphony as usize };
        self.plays.start(ActivePlay::new(prepared, seconds), polyphony);
        self.stream_paused = false;
        self.report_moves(true);
        subject.changed();
    }

    /// Turns transform notifications on or off. Each costs about a microsecond, and most of the sounds that a character
    /// carries are stopped.
    pub(super) fn report_moves(&self, reports: bool) {
        let mut node = self.to_gd().upcast::<Node3D>();
        node.set_notify_transform(reports);
        node.set_notify_local_transform(reports);
    }

    pub(super) fn is_paused(&self) -> bool {
        let node = self.base();
        self.stream_paused || if node.is_inside_tree() { !node.can_process() } else { node.is_node_ready() }
    }

    /// Notes that the manager has read its new plays, so that sensors hear each start only once.
    pub fn mark_plays_started(&mut self) {
        self.plays.mark_started();
    }

    /// The sound as the core sees it.
    pub fn declare(&self) -> SoundDeclaration {
        let (plays, paused) = (self.plays.all().to_vec(), self.is_paused());
        let transform = placement(&self.base());
        let cone = self.emission_angle_enabled.then(|| Cone {
            forward: -Vec3::from(transform.z_axis).normalize_or(Vec3::Z),
            angle: (self.emission_angle_degrees as f32).to_radians(),
            treble: Decibels(self.emission_angle_filter_attenuation_db as f32),
        });
        let shape = self.emitter().unwrap_or_else(|message| {
            if !plays.is_empty() {
                self.subject().warn_once("emitter", || message.to_owned());
            }
            None
        });
        let sound = Sound {
            name: self.base().get_name().to_string(),
            position: transform.translation.into(),
            shape,
            volume: to_level(self.volume_db),
            pitch: self.pitch_scale as f32,
            attenuation: self.attenuation(),
            cone,
            distance_filter: self.use_distance_filter.then_some(DistanceFilter {
                cutoff: Hertz(self.attenuation_filter_cutoff_hz as f32),
                depth: Decibels(self.attenuation_filter_db as f32),
            }),
            priority: self.priority,
            propagated: self.use_propagation,
            occluded: self.use_occlusion,
            reverberant: self.allow_reverb_send,
            reverb_send: to_level(self.reverb_send_db),
            carriers: self.carriers.clone(),
            holders: self.holders.clone(),
            delayed: self.use_delay,
            doppler: self.doppler_tracking != Self::DOPPLER_TRACKING_DISABLED,
            paused,
            plays: plays.iter().map(|active| active.play).collect(),
        };
        let (bus, category) = (self.bus.clone(), self.category.clone());
        let routing =
            SoundRouting { bus, category, panning_strength: self.panning_strength as f32, pans_as_godot: false };
        SoundDeclaration { sound, plays, routing }
    }

    fn attenuation(&self) -> Attenuation {
        let falloff = match self.attenuation_model {
            _ if !self.curve_gains.is_empty() => Falloff::Curve(self.curve_gains.clone()),
            Self::ATTENUATION_INVERSE_DISTANCE => Falloff::Inverse,
            Self::ATTENUATION_INVERSE_SQUARE_DISTANCE => Falloff::InverseSquare,
            Self::ATTENUATION_LOGARITHMIC => Falloff::Logarithmic,
            _ => Falloff::Disabled,
        };
        Attenuation {
            falloff,
            unit_size: self.unit_size as f32,
            max_level: to_level(self.max_db),
            max_distance: Some(self.max_distance as f32).filter(|&meters| meters > 0.0),
        }
    }

    /// Ends a play. Returns whether to emit `finished`.
    pub fn finish(&mut self, play: PlayId) -> bool {
        self.subject().changed();
        self.plays.finish(play)
    }

    /// Suspends the plays at their current positions, for when the node leaves its world.
    pub fn suspend(&mut self, position_of: impl Fn(PlayId) -> Option<f64>) {
        self.plays.suspend(position_of);
    }
}

/// Samples an attenuation curve. One with no points has only just been added in the inspector, and gives no samples.
pub(super) fn gains_of(curve: &Gd<Curve>) -> Vec<f32> {
    let steps = (0..=CURVE_STEPS).filter(|_| curve.get_point_count() > 0);
    let at = |step: usize| curve.get_min_domain() + curve.get_domain_range() * step as f32 / CURVE_STEPS as f32;
    steps.map(|step| curve.sample(at(step))).map(|gain| if gain.is_finite() { gain.max(0.0) } else { 0.0 }).collect()
}
