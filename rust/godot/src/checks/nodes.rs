//! The inspector's warnings.

use godot::prelude::*;
use propagation_core::scene::{PortalFault, PortalId, ZoneId};

use super::Level;
use crate::autoload;
use crate::convert::{placement, to_core_id};
use crate::input::{NO_BOX, NO_SHAPE, NO_STREAM};
use crate::nodes::{
    AmbientSource3D, AudioListenerZoneTracker3D, AudioPortal3D, AudioZone3D, DOOR_METHOD, DOOR_SIGNAL,
    PortalDoorFollower3D, PropagatedSound3D,
};

const NO_RADIUS: &str = "Activation Radius is 0 or less, so it carries sound only while the listener is inside it. \
    Raise it, or reset it to inf.";

/// The messages whose condition holds.
fn that_apply<const N: usize>(checks: [(bool, &str); N]) -> Vec<String> {
    checks.into_iter().filter(|(applies, _)| *applies).map(|(_, message)| message.to_owned()).collect()
}

impl Level {
    pub(super) fn warnings_of(&mut self, node: &Gd<Node3D>) -> Vec<String> {
        let mut warnings = match_class! { node.clone(),
            zone @ AudioZone3D => self.check_zone(&zone),
            portal @ AudioPortal3D => self.check_portal(&portal),
            source @ AmbientSource3D => self.check_source(&source),
            sound @ PropagatedSound3D => self.check_sound(&sound),
            tracker @ AudioListenerZoneTracker3D => self.check_tracker(&tracker).into_iter().collect(),
            follower @ PortalDoorFollower3D => {
                that_apply([(follower.bind().progress().is_none(), PortalDoorFollower3D::UNUSABLE)])
            },
            _ => Vec::new(),
        };
        warnings.extend(that_apply([(
            autoload::running_manager().is_none() && !autoload::is_autoloaded(),
            autoload::MISSING,
        )]));
        warnings
    }

    pub(super) fn name_of(&self, id: ZoneId) -> &str {
        self.scene.zone(id).map_or("", |zone| &zone.name)
    }

    fn check_zone(&self, zone: &Gd<AudioZone3D>) -> Vec<String> {
        let outdoors = zone.bind().outdoors;
        let is_custom = zone.bind().reverb_mode == AudioZone3D::REVERB_MODE_CUSTOM;
        let has_profile = zone.bind().reverb_profile.is_some();
        let region = self.scene.region(ZoneId(to_core_id(zone.instance_id())));
        let region = region.filter(|_| !outdoors && !AudioZone3D::has_unreadable_shape(zone));
        let declared = self.scene.zone(ZoneId(to_core_id(zone.instance_id())));
        let mut warnings = that_apply([
            (region.is_some_and(|region| region.is_empty()), NO_SHAPE),
            (
                region.is_some_and(|region| {
                    !region.is_empty() && (!region.is_whole() || AudioZone3D::has_hollow_shape(zone))
                }),
                "One of its shapes has no inside and is ignored. Give it a size, or use a convex shape in place of a \
                triangle mesh.",
            ),
            (zone.bind().activation_radius <= 0.0, NO_RADIUS),
            (
                is_custom && !has_profile,
                "Reverb Mode is Custom but there is no Reverb Profile, so it rings as its shape says. Set one.",
            ),
            (!is_custom && has_profile, "Reverb Profile is not used. Set Reverb Mode to Custom, or clear it."),
            (
                declared.is_some_and(|zone| zone.is_overlay() && zone.wall_transmission > 0.0),
                "Wall Transmission is not used, because an open zone or a body of water has no walls. Set it to 0.",
            ),
            (
                declared.is_some_and(|zone| zone.outdoors && !zone.enclosed),
                "It is Outdoors, so its shapes are ignored. For a porch or a forest, turn off Outdoors too.",
            ),
        ]);
        if let Some(other) = self.outdoors.iter().find(|&other| outdoors && other.is_instance_valid() && other != zone)
        {
            let other = other.get_name();
            warnings.push(format!(
                "\"{other}\" is outdoors too, and only one counts. Delete one, or turn off its Outdoors."
            ));
        }
        warnings
    }

    fn check_portal(&self, portal: &Gd<AudioPortal3D>) -> Vec<String> {
        let id = PortalId(to_core_id(portal.instance_id()));
        let (door, source) = (portal.bind().door_at(1.0), portal.bind().get_door_source());
        let mut warnings = that_apply([
            (self.scene.portal(id).is_none(), NO_BOX),
            (
                door.closed_transmission > door.open_transmission,
                "Closed Transmission is above Base Transmission, so shutting the door makes it louder. Lower it.",
            ),
            (
                door.closed_cutoff > door.open_cutoff,
                "Closed Low Pass is above Open Low Pass, so shutting the door makes it brighter. Lower it.",
            ),
            (portal.bind().activation_radius <= 0.0, NO_RADIUS),
        ]);
        if let Some(source) = source.filter(|source| !source.has_method(DOOR_METHOD)) {
            warnings.push(format!(
                "The door source \"{}\" has no {DOOR_METHOD}() method. Use a PortalDoorSource or a \
                PortalDoorFollower3D, or give its script that method and the signal {DOOR_SIGNAL}.",
                source.get_name()
            ));
        }
        if !self.has_unreadable_shape {
            warnings.extend(self.scene.portal_faults(id).into_iter().map(|fault| self.describe(fault)));
        }
        warnings
    }

    fn describe(&self, fault: PortalFault) -> String {
        let name = |id: ZoneId| self.name_of(id);
        match fault {
            PortalFault::MissingZone => {
                "A zone is missing on one side. Make the box reach into two zones, set Zone A and \
                Zone B, or add an AudioZone3D with Outdoors on. If that room loads at run time, all is well."
                    .to_owned()
            }
            PortalFault::SameZone(zone) => format!(
                "It has the same zone, \"{}\", on both sides. Move it to where two zones meet, or correct Zone A or Zone B.",
                name(zone)
            ),
            PortalFault::NoWalls(zone) => format!(
                "\"{}\" is open or is water, so sound crosses into it with no portal. Clear Zone A or Zone B.",
                name(zone)
            ),
            PortalFault::ShallowOverlap(zone) => format!(
                "Its box overlaps \"{}\" by less than 5 cm, so the sound may jump here. Deepen the box along Z, or move it.",
                name(zone)
            ),
            PortalFault::WrongAxis => {
                "Its Z axis does not pass through the opening. Rotate it until its two arrows point \
                into the two zones."
                    .to_owned()
            }
        }
    }

    /// A missing stream is allowed without autoplay, since scripts often set it. So is a scene with no zones, such as a
    /// prop's.
    fn check_sound(&mut self, sound: &Gd<PropagatedSound3D>) -> Vec<String> {
        let is_zoned = self.scene.zone_of_sound(placement(sound).translation.into()).is_some();
        let sound = sound.bind();
        let emitter = sound.emitter();
        that_apply([
            (sound.autoplay && sound.stream.is_none(), NO_STREAM),
            (emitter.is_err(), emitter.as_ref().err().unwrap_or(&"")),
            (
                sound.emitter_shape.is_some() && sound.path_in_tree().is_some(),
                "It has both an Emitter Shape and an Emitter Path, and only the path is used. Clear one of them.",
            ),
            (
                sound.use_propagation
                    && sound.path_in_tree().is_none()
                    && self.has_zones
                    && !is_zoned
                    && !self.has_unreadable_shape,
                "It is in no zone, so walls and doors do not affect it. Move it into an AudioZone3D, or add a zone \
                with Outdoors on.",
            ),
        ])
    }

    /// Several trackers mean split screen, where a `SubViewport` does not listen until it is told to.
    fn check_tracker(&self, tracker: &Gd<AudioListenerZoneTracker3D>) -> Option<String> {
        let is_one_of_several = self.trackers > 1;
        let viewport =
            is_one_of_several.then(|| AudioListenerZoneTracker3D::nearest_camera(tracker))??.get_viewport()?;
        // The editor's own viewport stands for the game's window, which listens.
        let is_editors =
            tracker.get_tree().get_edited_scene_root().is_some_and(|scene| viewport.is_ancestor_of(&scene));
        (!is_editors && !viewport.is_audio_listener_3d()).then(|| {
            format!(
                "The nearest camera is in the viewport \"{}\", which does not listen, so this player hears nothing of \
                their own. Turn on its audio_listener_enable_3d.",
                viewport.get_name()
            )
        })
    }

    fn check_source(&self, source: &Gd<AmbientSource3D>) -> Vec<String> {
        let has_zone =
            source.bind().get_zone().is_some() || self.scene.zone_at(placement(source).translation.into()).is_some();
        that_apply([
            (source.bind().stream.is_none(), NO_STREAM),
            (
                self.has_zones && !has_zone && !self.has_unreadable_shape,
                "It is in no zone, so it is heard everywhere at full volume. Move it into an AudioZone3D, set Zone, or \
                add a zone with Outdoors on.",
            ),
        ])
    }
}
