//! The main thread's side: gathers one tick's changes, and sends them to the renderer together.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use glam::Mat3;
use rtrb::{Consumer, Producer, RingBuffer};
use slab::Slab;

use crate::block::{Ramp, within};
use crate::capture::{Capture, CaptureInput};
use crate::commands::{Batch, Command, Format, MOST_INSERTS, MOST_SLOTS, Meters};
use crate::delay_line::DelayLine;
use crate::destinations::{Destination, MOST_DESTINATIONS};
use crate::head::{HeadFilters, Hrtf};
use crate::input::{Input, VoiceStatus};
use crate::panner::{Device, Placement};
use crate::renderer::Renderer;
use crate::reverb::{Return, ReverbSlot};
use crate::speakers::PanLaw;
use crate::voice::{Voice, VoiceSettings};

/// How many ticks can be waiting for the audio thread. Further ones are merged.
const BATCHES: usize = 64;
const FEWEST_VOICE_PLACES: usize = 64;
const LONGEST_DELAY_SECONDS: f32 = 31.0;
const LONGEST_REFLECTION_SECONDS: f32 = 4.0;
/// The most stopped voices whose reflections are still played.
const MOST_ECHOING: usize = 24;
/// A delay line is made this much longer than it needs to be, so that it seldom has to grow.
const LINE_HEADROOM: f32 = 1.5;

/// A voice that has been started. Give it to [`Control::stop`] to end it.
#[must_use]
pub struct VoiceHandle(usize);

/// A value that is sent only when it has changed, and at most once in a batch.
#[derive(Default)]
struct Synced<T> {
    value: T,
    is_sent: bool,
}

impl<T: Clone + PartialEq> Synced<T> {
    fn set(&mut self, value: T) {
        self.is_sent &= self.value == value;
        self.value = value;
    }

    fn take_change(&mut self) -> Option<T> {
        (!std::mem::replace(&mut self.is_sent, true)).then(|| self.value.clone())
    }
}

struct VoiceRecord {
    settings: Synced<VoiceSettings>,
    status: Arc<VoiceStatus>,
    /// The longest delays that its own line and that of its reflections allow, in frames.
    longest_delay: usize,
    longest_reflection: usize,
    is_stopped: bool,
}

/// Controls a [`Renderer`]. Nothing reaches it until [`Self::finish_tick`].
pub struct Control {
    outgoing: Producer<Batch>,
    spent: Consumer<Batch>,
    /// The lists of the batches that are not on their way, kept for their memory.
    spare_lists: Vec<Vec<Command>>,
    commands: Vec<Command>,
    meters: Arc<Meters>,
    pan_law: PanLaw,
    /// The host's time at this tick.
    seconds: f64,
    format: Format,
    /// The head that the renderer has filters for.
    head: Option<Arc<Hrtf>>,
    voices: Slab<VoiceRecord>,
    /// How long the renderer's table of voices is.
    voice_places: usize,
    /// How many destinations the renderer has.
    destinations: usize,
    reverbs: Vec<Synced<Return>>,
    inserts: Vec<Synced<Placement>>,
}

impl Control {
    /// Makes a control and its renderer. `panning_strength` scales that of every sound on speakers.
    pub fn new(rate: f32, panning_strength: f32, pan_law: PanLaw) -> (Self, Renderer) {
        let ((outgoing, incoming), (returns, spent)) = (RingBuffer::new(BATCHES), RingBuffer::new(BATCHES));
        let (meters, device) = (
            Arc::<Meters>::default(),
            Device { rate, pairs: 1, panning_strength, pan_law, binaural_share: Ramp::default(), head: None },
        );
        let control = Self {
            outgoing,
            spent,
            spare_lists: (0..BATCHES).map(|_| Vec::new()).collect(),
            commands: Vec::new(),
            meters: meters.clone(),
            pan_law,
            seconds: 0.0,
            format: Format { rate, is_binaural: false },
            head: None,
            voices: Slab::new(),
            voice_places: 0,
            destinations: 1,
            reverbs: Vec::new(),
            inserts: Vec::new(),
        };
        (control, Renderer::new(incoming, returns, meters, device))
    }

    /// Follows the host's mix rate. A change empties the reverbs, whose delay lines are sized for one rate.
    pub fn set_rate(&mut self, rate: f32) {
        if std::mem::replace(&mut self.format.rate, rate) == rate {
            return;
        }
        for (index, reverb) in self.reverbs.iter_mut().enumerate() {
            self.commands.push(Command::SwapReverb { index, slot: Some(Box::new(ReverbSlot::new(rate))) });
            reverb.is_sent = false;
        }
        self.send_head();
    }

    /// Switches to headphones with this head, or with `None` to speakers. A new head takes some milliseconds.
    pub fn set_headphones(&mut self, head: Option<&Arc<Hrtf>>) {
        self.format.is_binaural = head.is_some();
        if let Some(head) = head.filter(|head| self.head.as_ref().is_none_or(|old| !Arc::ptr_eq(old, head))) {
            self.head = Some(head.clone());
            self.send_head();
        }
    }

    fn send_head(&mut self) {
        let filters = self.head.as_ref().map(|head| Box::new(HeadFilters::new(head, self.format.rate)));
        self.commands.push(Command::SwapHead(filters));
    }

    /// Starts pulling an input, `wait` seconds after this tick. Call [`Self::set`] in the same tick.
    pub fn start(&mut self, input: Box<dyn Input>, status: Arc<VoiceStatus>, wait: f32) -> VoiceHandle {
        let voice = Some(Box::new(Voice::new(input, status.clone())));
        let settings = Synced::default();
        let record = VoiceRecord { settings, status, longest_delay: 0, longest_reflection: 0, is_stopped: false };
        let index = self.voices.insert(record);
        if index >= self.voice_places {
            self.voice_places = (2 * index).max(FEWEST_VOICE_PLACES);
            self.commands.push(Command::GrowVoices((0..self.voice_places).map(|_| None).collect()));
        }
        self.commands.push(Command::Start { index, voice, seconds: self.seconds + f64::from(wait) });
        VoiceHandle(index)
    }

    /// Makes a capture, which any number of voices can use one after another.
    pub fn new_capture(&self) -> Arc<Capture> {
        Capture::new(self.meters.clone(), self.pan_law)
    }

    /// Hands a capture to a new voice, which hears whatever is written from now on, one block later. With `fades_in`,
    /// the first of that is faded in. Call [`Self::set`] in the same tick.
    pub fn start_capture(&mut self, capture: Arc<Capture>, status: Arc<VoiceStatus>, fades_in: bool) -> VoiceHandle {
        // The host's player does not wait for the timeline, so the voice must not either.
        self.start(Box::new(CaptureInput::new(capture, fades_in)), status, f32::NEG_INFINITY)
    }

    /// Changes how a voice plays, over the next block.
    pub fn set(&mut self, &VoiceHandle(index): &VoiceHandle, settings: VoiceSettings) {
        self.add_destinations_up_to(settings.destination);
        let record = &mut self.voices[index];
        let latest_arrival = settings.mix.arrivals.iter().flatten().map(|arrival| arrival.delay).fold(0.0, f32::max);
        let frames = within(settings.delay + latest_arrival, 0.0, LONGEST_DELAY_SECONDS) * self.format.rate;
        let line = longer_line(frames, &mut record.longest_delay);
        self.commands.extend(line.is_some().then_some(Command::SwapLine { index, line }));
        let latest_reflection = settings.mix.reflections.iter().flatten().map(|it| it.delay).fold(0.0, f32::max);
        let frames = latest_reflection.min(LONGEST_REFLECTION_SECONDS) * self.format.rate;
        let line = longer_line(frames, &mut record.longest_reflection);
        self.commands.extend(line.is_some().then_some(Command::SwapReflectionLine { index, line }));
        record.settings.set(settings);
    }

    fn add_destinations_up_to(&mut self, index: usize) {
        while self.destinations < MOST_DESTINATIONS.min(index.saturating_add(1)) {
            self.commands.push(Command::AddDestination(Some(Destination::new())));
            self.destinations += 1;
        }
    }

    /// Turns the head of a [`crate::Hearer`] for the voices that have been stopped, whose echoes may still be on their
    /// way.
    pub fn turn_head(&mut self, hearer: u64, head: Mat3) {
        for (_, VoiceRecord { settings, .. }) in self.voices.iter_mut().filter(|(_, record)| record.is_stopped) {
            let own = &mut settings.value.mix.hearer;
            if own.id == hearer && own.head != head {
                (own.head, settings.is_sent) = (head, false);
            }
        }
    }

    /// What a voice was last set to.
    pub fn settings(&self, &VoiceHandle(index): &VoiceHandle) -> &VoiceSettings {
        &self.voices[index].settings.value
    }

    /// Fades a voice out, to be silent `wait` seconds after this tick. Its input is dropped in a later tick.
    pub fn stop(&mut self, VoiceHandle(index): VoiceHandle, wait: f32) {
        self.voices[index].is_stopped = true;
        self.limit_echoes();
        self.commands.push(Command::Stop { index, seconds: self.seconds + f64::from(wait) });
    }

    /// Fades out the faintest reflections among the stopped voices, if too many of those still have some.
    fn limit_echoes(&mut self) {
        let loudest = |record: &VoiceRecord| {
            record.settings.value.mix.reflections.iter().flatten().map(|reflection| reflection.gain).reduce(f32::max)
        };
        let stopped = self.voices.iter().filter(|(_, record)| record.is_stopped);
        let echoing = stopped.filter_map(|(index, record)| Some((index, loudest(record)?)));
        if echoing.clone().count() > MOST_ECHOING
            && let Some((index, _)) = echoing.min_by(|a, b| a.1.total_cmp(&b.1))
        {
            let settings = &mut self.voices[index].settings;
            (settings.value.mix.reflections, settings.is_sent) = (Default::default(), false);
        }
    }

    /// Fades a voice out in the next block, without waiting for the timeline.
    pub fn stop_at_once(&mut self, handle: VoiceHandle) {
        self.stop(handle, f32::NEG_INFINITY);
    }

    /// Sets the reverb in a slot below [`MOST_SLOTS`]. The first use of a slot allocates it and those before it.
    pub fn set_reverb(&mut self, slot: usize, wanted: Return) {
        self.add_destinations_up_to(wanted.destination);
        for index in self.reverbs.len()..MOST_SLOTS.min(slot + 1) {
            self.commands.push(Command::SwapReverb { index, slot: Some(Box::new(ReverbSlot::new(self.format.rate))) });
            self.reverbs.push(Synced::default());
        }
        self.reverbs.get_mut(slot).into_iter().for_each(|reverb| reverb.set(wanted));
    }

    /// Says where the insert with an index below [`MOST_INSERTS`] is heard from on headphones.
    pub fn place_insert(&mut self, insert: usize, placement: Placement) {
        for index in self.inserts.len()..MOST_INSERTS.min(insert + 1) {
            self.commands.push(Command::SwapInsert { index, insert: Some(Box::default()) });
            self.inserts.push(Synced::default());
        }
        self.inserts.get_mut(insert).into_iter().for_each(|insert| insert.set(placement));
    }

    /// Sends this tick's changes, drops what the renderer has finished with, and moves the host's time on by `dt`.
    pub fn finish_tick(&mut self, dt: f32) {
        while let Ok(Batch { mut commands, .. }) = self.spent.pop() {
            commands.clear();
            self.spare_lists.push(commands);
        }
        if let Some(empty) = self.spare_lists.pop() {
            self.gather_changes();
            let commands = std::mem::replace(&mut self.commands, empty);
            // This cannot fail, since the ring has room for every batch that exists.
            let _ = self.outgoing.push(Batch { seconds: self.seconds, format: self.format, commands });
        }
        self.seconds += f64::from(dt);
    }

    fn gather_changes(&mut self) {
        let commands = &mut self.commands;
        self.voices.retain(|index, record| {
            let has_stopped = record.status.has_stopped.load(Ordering::Relaxed);
            commands.extend(record.settings.take_change().map(|settings| Command::Set { index, settings }));
            commands.extend(has_stopped.then_some(Command::Remove { index, voice: None }));
            !has_stopped
        });
        for (index, reverb) in self.reverbs.iter_mut().enumerate() {
            commands.extend(reverb.take_change().map(|wanted| Command::SetReverb { index, wanted }));
        }
        for (index, insert) in self.inserts.iter_mut().enumerate() {
            commands.extend(insert.take_change().map(|placement| Command::PlaceInsert { index, placement }));
        }
    }

    /// How many frames the audio thread has mixed.
    pub fn frames_mixed(&self) -> u64 {
        self.meters.frames.load(Ordering::Relaxed)
    }

    /// Whether a voice or a tail was mixed into a destination in the last block.
    pub fn is_sounding(&self, destination: usize) -> bool {
        self.meters.sounding.load(Ordering::Relaxed).unbounded_shr(destination as u32) & 1 == 1
    }

    /// Whether one of a destination's reverbs holds a tail that will last for two more seconds.
    pub fn is_ringing(&self, destination: usize) -> bool {
        self.meters.ringing.load(Ordering::Relaxed).unbounded_shr(destination as u32) & 1 == 1
    }
}

/// A new line if a delay of so many frames is more than `longest`, which then becomes that line's.
fn longer_line(frames: f32, longest: &mut usize) -> Option<DelayLine> {
    let line = (frames as usize > *longest).then(|| DelayLine::new((frames * LINE_HEADROOM) as usize))?;
    *longest = line.longest();
    Some(line)
}
