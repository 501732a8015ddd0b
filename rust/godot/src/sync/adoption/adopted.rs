//! A player that is playing, as a sound in its world's core.

use std::collections::VecDeque;
use std::rc::Rc;

use glam::{Affine3A, Vec3};
use godot::classes::audio_stream_player_3d::DopplerTracking;
use godot::classes::{AudioStreamPlaybackPolyphonic, AudioStreamPlayer3D};
use godot::prelude::*;
use propagation_core::scene::{Extent, Play, SoundId};
use propagation_core::{Decibels, Limited};

use super::area_override::AreaFinder;
use super::routing::{PlayerRoute, Router};
use crate::convert::{placement, to_core_id, to_vector3};
use crate::input::Subject;
use crate::nodes::{PlayerOptions, PlayerProperties};
use crate::relay::Connection;
use crate::streams::{PolyphonicStreams, new_play_id};
use crate::sync::capture_link::{CaptureLink, Feed, Grant};
use crate::sync::registry::Registry;
use crate::sync::sounds::Noise;
use crate::sync::world::World;

/// A player's metadata, world and areas are read only this often, since they are slow to read and seldom change.
const TICKS_PER_SURVEY: u64 = 4;
/// A player with nothing new to tell the mixer is still notified this often, in case the camera or the device has
/// changed.
const TICKS_PER_NOTIFICATION: u64 = 16;
/// The longest that a start is held back for a capture bus to come free.
const LONGEST_WAIT_SECONDS: f32 = 0.1;
/// A polyphonic player that has moved further than this in one tick is being reused for another sound.
const REUSE_METERS: f32 = 1.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Start {
    /// Godot has not begun to mix it.
    Fresh,
    /// It was already playing when it was found.
    Midway,
}

pub(super) struct Context<'a> {
    pub registry: &'a mut Registry,
    pub areas: &'a mut AreaFinder,
    pub tick: u64,
    pub dt: f32,
}

/// What is read only once in [`TICKS_PER_SURVEY`].
#[derive(Clone, PartialEq)]
struct Survey {
    world: InstanceId,
    area: Option<InstanceId>,
    options: PlayerOptions,
    has_doppler: bool,
}

impl Survey {
    fn of(node: &Gd<AudioStreamPlayer3D>, transform: Affine3A, areas: &mut AreaFinder) -> Option<Self> {
        let world = node.get_world_3d()?;
        Some(Self {
            world: world.instance_id(),
            area: areas.find(node, to_vector3(transform.translation.into()), &world),
            options: PlayerOptions::of(&node.clone().upcast()),
            has_doppler: node.get_doppler_tracking() != DopplerTracking::DISABLED,
        })
    }
}

pub(super) struct Adopted {
    id: SoundId,
    /// All of the player's playbacks share one bus, and so one play.
    play: Play,
    link: Rc<CaptureLink>,
    /// The plays before it, whose buses the player still plays into until it is next notified.
    earlier_links: Vec<Rc<CaptureLink>>,
    properties: PlayerProperties,
    survey: Survey,
    transform: Affine3A,
    is_paused: bool,
    /// The core's copy of the sound must be made again.
    pub is_stale: bool,
    /// Its world holds as many sounds as it can, so Godot plays it.
    is_refused: bool,
    /// The route that Godot's mixer was last given.
    route: Option<PlayerRoute>,
    /// For how long a start has been held back. `None` if no start is waiting.
    seconds_held: Option<f32>,
    /// Its volume in each tick whose sound has yet to reach the listener, the oldest first.
    volumes: VecDeque<Decibels>,
    /// It may have several playbacks. Only a notification tells when one of those has finished.
    has_overlapped: bool,
    substreams: Option<(Gd<AudioStreamPlaybackPolyphonic>, PolyphonicStreams)>,
    finished_guard: Option<Connection>,
}

impl Adopted {
    /// Reads a player that is playing or paused, and updates its world. `before` is its last reading.
    pub fn read(
        before: Option<Box<Self>>,
        node: &Gd<AudioStreamPlayer3D>,
        start: Option<Start>,
        mut properties: PlayerProperties,
        is_paused: bool,
        context: &mut Context,
    ) -> Option<Box<Self>> {
        let transform = placement(node);
        let is_due = |it: &Self| start.is_some() || it.is_stale || it.is_turn(context.tick, TICKS_PER_SURVEY);
        let survey = match before.as_deref().filter(|before| !is_due(before)) {
            Some(_) => None,
            None => Survey::of(node, transform, context.areas),
        };
        let mut this = match (before, survey) {
            (Some(before), None) => before,
            (Some(mut before), Some(survey)) if before.continues(node, start, &survey, transform) => {
                before.is_stale |= std::mem::replace(&mut before.survey, survey) != before.survey;
                before
            }
            (before, survey) => {
                let mut this = Box::new(Self::new(node, start, properties.clone(), survey?, transform));
                before.into_iter().for_each(|before| this.succeed(*before, context.registry));
                this
            }
        };
        properties.volume = this.heard_volume(properties.volume, context.dt);
        this.seconds_held.iter_mut().for_each(|seconds| *seconds += context.dt);
        this.is_stale |= this.properties != properties || this.is_paused != is_paused;
        let has_moved = std::mem::replace(&mut this.transform, transform) != transform;
        (this.properties, this.is_paused) = (properties, is_paused);
        if start == Some(Start::Fresh) {
            this.note_start(node);
        }
        let world = context.registry.worlds.entry(this.survey.world).or_default();
        this.write(node, has_moved, world);
        this.announce(start, world);
        Some(this)
    }

    fn new(
        node: &Gd<AudioStreamPlayer3D>,
        start: Option<Start>,
        properties: PlayerProperties,
        survey: Survey,
        transform: Affine3A,
    ) -> Self {
        let (extent, from) = (extent_of(node), f64::from(node.clone().get_playback_position()));
        let from = if from.is_finite() { from } else { 0.0 };
        let feed = match start {
            _ if survey.area.is_some() => Feed::Withdrawn,
            Some(Start::Fresh) => Feed::Starting,
            _ => Feed::Playing,
        };
        Self {
            id: SoundId(to_core_id(node.instance_id())),
            play: Play { id: new_play_id(), from, extent, pitch: 1.0, gain: Decibels::UNITY, is_captured: true },
            link: Rc::new(CaptureLink::new(feed)),
            earlier_links: Vec::new(),
            properties,
            survey,
            transform,
            is_paused: false,
            is_stale: true,
            is_refused: false,
            route: None,
            seconds_held: None,
            volumes: VecDeque::new(),
            has_overlapped: start == Some(Start::Midway) && node.get_max_polyphony() > 1,
            substreams: None,
            finished_guard: None,
        }
    }

    /// Whether its play goes on. A new start gets a play of its own, which begins with the right level and filter,
    /// unless it only joins the player's other playbacks.
    fn continues(&self, node: &AudioStreamPlayer3D, start: Option<Start>, survey: &Survey, now: Affine3A) -> bool {
        let joins = || {
            node.get_max_polyphony() > 1
                && matches!(self.route, Some(PlayerRoute::Capture(_)))
                && self.transform.translation.distance(now.translation) < REUSE_METERS
        };
        survey.world == self.survey.world
            && survey.area.is_some() == self.survey.area.is_some()
            && (start.is_none() || joins())
    }

    /// Takes over from the player's previous play.
    fn succeed(&mut self, mut before: Self, registry: &mut Registry) {
        if self.survey.area.is_some() {
            before.withdraw();
        }
        before.remove_sound(registry);
        before.earlier_links.push(before.link);
        (self.earlier_links, self.route, self.seconds_held) = (before.earlier_links, before.route, before.seconds_held);
        (self.has_overlapped, self.substreams) = (before.has_overlapped, before.substreams);
        self.finished_guard = before.finished_guard;
    }

    /// The volume that the sound which is arriving now was played at. The voice applies it after its delay, so a fade
    /// would otherwise overtake the sound.
    fn heard_volume(&mut self, volume: Decibels, dt: f32) -> Decibels {
        self.volumes.push_back(volume);
        let ticks = (self.link.delay.get() / dt) as usize;
        self.volumes.drain(..self.volumes.len().saturating_sub(ticks + 1));
        self.volumes[0]
    }

    fn note_start(&mut self, node: &Gd<AudioStreamPlayer3D>) {
        self.seconds_held.get_or_insert(0.0);
        self.has_overlapped |= self.route.is_some() && node.get_max_polyphony() > 1;
        let polyphonic = node.clone().get_stream_playback().and_then(|playback| playback.try_cast().ok());
        self.substreams = polyphonic.map(|playback| (playback, PolyphonicStreams::default()));
    }

    fn write(&mut self, node: &Gd<AudioStreamPlayer3D>, has_moved: bool, World { core, sounds, .. }: &mut World) {
        if !std::mem::take(&mut self.is_stale) {
            if has_moved {
                let forward = -Vec3::from(self.transform.z_axis).normalize_or(Vec3::Z);
                core.sounds.place(self.id, self.transform.translation.into(), forward);
            }
            return;
        }
        let admitted = core.admit(Limited::Sound(self.id));
        self.is_refused = admitted.is_err();
        if let Err(full) = admitted {
            return Subject::of(node)
                .warn_once("sounds", || format!("It is not propagated, since {full}. Stop those that are far away."));
        }
        let mut declaration = self.properties.declare(node, &self.survey.options);
        (declaration.sound.plays, declaration.sound.paused) = (vec![self.play], self.is_paused);
        // Sensors and the visualiser still follow a player that an area has taken, but it has no use for a voice.
        if self.survey.area.is_some() {
            declaration.sound.priority = i32::MIN;
        }
        sounds.apply_captured(&mut core.sounds, self.id, declaration, &self.link);
    }

    /// Lets the sensors hear a start. That of a polyphonic stream is silent, but each stream that it plays is heard.
    fn announce(&mut self, start: Option<Start>, World { core, sounds, .. }: &mut World) {
        let mut has_started = start == Some(Start::Fresh);
        if let Some((playback, substreams)) = &mut self.substreams {
            substreams.poll(playback);
            has_started = std::mem::take(&mut substreams.has_new_stream);
            self.link.is_idle.set(substreams.is_empty());
            core.sounds.set_idle(self.id, self.play.id, substreams.is_empty());
        }
        let sound = has_started.then(|| core.sounds.get(self.id)).flatten();
        sounds.pending_noises.extend(sound.map(|sound| Noise::of_sound(self.id, sound)));
    }

    /// The route to notify the player with, if it needs a notification in this tick.
    pub fn take_route(
        &mut self,
        node: &mut Gd<AudioStreamPlayer3D>,
        router: &Router,
        tick: u64,
    ) -> Option<PlayerRoute> {
        let route = match (&*self.link.grant.borrow(), self.seconds_held) {
            (_, Some(_)) if !node.can_process() => return None,
            _ if self.survey.area.is_some() || self.is_refused => PlayerRoute::Godot,
            (Grant::Bus(bus), _) => PlayerRoute::Capture(bus.clone()),
            (Grant::Waiting, Some(..LONGEST_WAIT_SECONDS)) => return None,
            (Grant::Waiting | Grant::NoVoice, _) => PlayerRoute::Silent,
        };
        let is_changing = route == PlayerRoute::Godot || self.has_overlapped || self.survey.has_doppler;
        let is_due = !self.is_paused && (is_changing || self.is_turn(tick, TICKS_PER_NOTIFICATION));
        self.earlier_links.drain(..).for_each(|link| link.end());
        if self.link.feed.get() == Feed::Starting {
            self.link.feed.set(Feed::Playing);
        }
        if self.seconds_held.take().is_none() && !is_due && self.route.as_ref() == Some(&route) {
            return None;
        }
        if route != PlayerRoute::Godot {
            router.guard_finished(node, &mut self.finished_guard);
        }
        Some(self.route.insert(route).clone())
    }

    /// Spreads the players' occasional work evenly over the ticks.
    fn is_turn(&self, tick: u64, period: u64) -> bool {
        (tick + self.play.id.0).is_multiple_of(period)
    }

    /// Silences its voices at once, since Godot is about to play the sound itself.
    pub fn withdraw(&self) {
        self.earlier_links.iter().chain([&self.link]).for_each(|link| link.feed.set(Feed::Withdrawn));
    }

    /// Keeps other players off its capture buses, where there is a choice, for as long as the result is kept.
    pub fn reserve_buses(&self) -> Vec<Rc<CaptureLink>> {
        let links = self.earlier_links.iter().chain([&self.link]);
        links.inspect(|link| link.may_return.set(true)).cloned().collect()
    }

    /// Ends its play. What is travelling to the listener is still heard, unless the play has been withdrawn.
    pub fn leave_world(&self, registry: &mut Registry) {
        self.earlier_links.iter().chain([&self.link]).for_each(|link| link.end());
        self.remove_sound(registry);
    }

    fn remove_sound(&self, registry: &mut Registry) {
        if let Some(World { core, sounds, .. }) = registry.worlds.get_mut(&self.survey.world) {
            sounds.forget(&mut core.sounds, self.id, registry.current_scene);
        }
    }

    pub fn is_propagated(&self) -> bool {
        self.survey.area.is_none() && !self.is_refused
    }

    pub fn area(&self) -> Option<InstanceId> {
        self.survey.area
    }

    /// Its world, and its position there.
    pub fn place(&self) -> (InstanceId, Vector3) {
        (self.survey.world, to_vector3(self.transform.translation.into()))
    }
}

/// The length of a one-shot, which lets the allocator prefer a new attack to an old tail.
fn extent_of(player: &Gd<AudioStreamPlayer3D>) -> Extent {
    let Some(stream) = player.get_stream().filter(|_| player.get_max_polyphony() == 1) else { return Extent::Unknown };
    let switches = [stream.get("loop"), stream.get("loop_mode"), player.get("parameters/looping")];
    // A script's stream is not asked, since it need not have a length.
    let is_one_shot = stream.get_script().is_none() && !switches.iter().any(Variant::booleanize);
    let length = is_one_shot.then(|| stream.get_length()).filter(|length| length.is_normal());
    length.map_or(Extent::Unknown, Extent::Once)
}
