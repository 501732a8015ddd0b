//! Makes players that apply no attenuation or filtering of their own, and the viewport that holds them.
//!
//! The viewport has its own world, with a camera that never moves. So the game's areas cannot capture the players, a
//! change of scene cannot cut them off, and split screen cannot make Godot pan them for the wrong listener.

use std::sync::atomic::{AtomicI64, Ordering};

use godot::classes::audio_server::PlaybackType;
use godot::classes::audio_stream_player_3d::AttenuationModel;
use godot::classes::node::InternalMode;
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{AudioStreamPlayer3D, Camera3D, SubViewport};
use godot::prelude::*;

use crate::autoload::TICK_PRIORITY;
use crate::convert::alive;

/// Low enough that Godot's treble shelf gets a gain of exactly 0, which Godot takes to mean no filter.
const SHELF_OFF_DB: f32 = -10_000.0;

static VIEWPORT: AtomicI64 = AtomicI64::new(0);

pub(super) fn existing_viewport() -> Option<Gd<SubViewport>> {
    let known = alive::<SubViewport>(InstanceId::try_from_i64(VIEWPORT.load(Ordering::Relaxed)));
    known.filter(|viewport| viewport.is_inside_tree() && !viewport.is_queued_for_deletion())
}

/// Whether a player is one of the addon's own.
pub fn is_own_player(player: &Node) -> bool {
    player.get_parent().is_some_and(|parent| parent.instance_id().to_i64() == VIEWPORT.load(Ordering::Relaxed))
}

/// The players' viewport, which is made under `parent` when it is first needed.
pub fn player_viewport(parent: &mut Node) -> Gd<SubViewport> {
    existing_viewport().unwrap_or_else(|| {
        let mut viewport = SubViewport::new_alloc();
        VIEWPORT.store(viewport.instance_id().to_i64(), Ordering::Relaxed);
        viewport.set_name("PropagationVoices");
        viewport.set_size(Vector2i::splat(2));
        viewport.set_update_mode(UpdateMode::DISABLED);
        viewport.set_use_own_world_3d(true);
        viewport.set_as_audio_listener_3d(true);
        viewport.add_child(&Camera3D::new_alloc());
        parent.add_child_ex(&viewport).internal(InternalMode::BACK).done();
        viewport
    })
}

pub fn new_player() -> Gd<AudioStreamPlayer3D> {
    let mut player = AudioStreamPlayer3D::new_alloc();
    // Each of these defaults would overrule the core's gain or filter.
    player.set_attenuation_model(AttenuationModel::DISABLED);
    player.set_attenuation_filter_db(0.0);
    player.set_max_db(f32::MAX);
    player.set_area_mask(0);
    player.set_playback_type(PlaybackType::STREAM);
    // Even a flat shelf softens the first 10 ms of a sound, so the emission cone is used to turn the shelf off. The
    // player faces up, which always leaves the camera outside the cone.
    player.set_emission_angle_enabled(true);
    player.set_emission_angle(1.0);
    player.set_emission_angle_filter_attenuation_db(SHELF_OFF_DB);
    player.set_transform(Transform3D::new(
        Basis::from_cols(Vector3::RIGHT, Vector3::FORWARD, Vector3::UP),
        Vector3::FORWARD,
    ));
    // Players process after the manager, so that a change reaches the mixer in the same tick.
    player.set_physics_process_priority(TICK_PRIORITY + 1);
    player
}
