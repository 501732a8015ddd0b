//! Checks what scripts pass to the manager.

use glam::Vec3;
use godot::classes::AudioStream;
use godot::prelude::*;
use propagation_core::geometry::is_usable_point;
use propagation_core::scene::Sound;

use crate::convert::{to_level, to_vec3};
use crate::input::{LOUDEST_NOISE_DB, Subject};
use crate::nodes::{ActivePlay, SoundDeclaration, SoundRouting, carriers_of, warn_if_no_bus};
use crate::streams::{Parameters, PreparedStream};
use crate::sync::Noise;

/// Returns `None`, with a warning, for a point that is not finite or is too far out.
pub(super) fn point(method: &'static str, point: Vector3, caller: &Subject) -> Option<Vec3> {
    let usable = Some(to_vec3(point)).filter(|&point| is_usable_point(point));
    if usable.is_none() {
        caller.warn_once(method, || {
            format!(
                "Nothing is heard, since {method}() was given the point {point}. Use a finite one within 10,000 km."
            )
        });
    }
    usable
}

fn level(property: &'static str, value: f64, caller: &Subject) -> Option<f64> {
    let usable = Some(value).filter(|&value| value <= LOUDEST_NOISE_DB);
    if usable.is_none() {
        caller.warn_once(property, || {
            format!("Nothing is heard, since {property} is {value:?}. Use a level of at most {LOUDEST_NOISE_DB} dB.")
        });
    }
    usable
}

pub(super) fn noise(position: Vector3, loudness_db: f64, source: Option<&Gd<Node3D>>) -> Option<Noise> {
    let caller = source.map_or(Subject::Manager, Subject::of);
    Some(Noise {
        position: point("emit_noise", position, &caller)?,
        shape: None,
        loudness: to_level(level("loudness_db of emit_noise()", loudness_db, &caller)?),
        source: source.map(Gd::instance_id),
        sound: None,
        max_distance: None,
        is_reverberant: true,
        carriers: Some(source.map(|source| carriers_of(source.clone().upcast())).unwrap_or_default()),
    })
}

pub(super) fn one_shot(
    stream: Option<Gd<AudioStream>>,
    position: Vector3,
    volume_db: f64,
    bus: StringName,
    category: StringName,
) -> Option<SoundDeclaration> {
    let position = point("play_at", position, &Subject::Manager)?;
    let volume = to_level(level("volume_db of play_at()", volume_db, &Subject::Manager)?);
    let Some(prepared) = stream.and_then(|stream| PreparedStream::of(&stream, 0.0, &Parameters::new(), true)) else {
        Subject::Manager.warn_once("stream", || {
            "play_at() needs a stream with audio and an end. Pass a WAV, Ogg Vorbis or MP3 file, or use a \
            PropagatedSound3D."
                .to_owned()
        });
        return None;
    };
    warn_if_no_bus(&bus, &Subject::Manager);
    let active = ActivePlay::new(prepared, 0.0);
    let sound = Sound { name: "play_at".to_owned(), position, volume, plays: vec![active.play], ..Sound::default() };
    let routing = SoundRouting { bus, category, panning_strength: 1.0, pans_as_godot: false };
    Some(SoundDeclaration { sound, plays: vec![active], routing })
}
