//! The reverbs that every voice can send to, and their joint return.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use triple_buffer::{Input, triple_buffer};

use crate::block::{Block, Frame, LONGEST_BLOCK, MOST_PAIRS, SpeakerPair};
use crate::reverb::Reverb;
use crate::slot::{Return, Slot};

/// The most reverbs that a mixer can hold.
pub const MOST_SLOTS: usize = 64;

/// What the main thread and the audio thread share. The audio thread only tries these locks, and so never waits. The
/// main thread takes one only when the mix rate changes.
pub(crate) struct SharedState {
    /// The mix rate, as the bits of an `f32`.
    rate: AtomicU32,
    slots: [OnceLock<Box<Mutex<Slot>>>; MOST_SLOTS],
    /// The returns for every pair of speakers. They are all mixed when the first pair is processed.
    mix: Mutex<Box<[Block; MOST_PAIRS]>>,
    blocks: AtomicU64,
    frames: AtomicU64,
}

impl SharedState {
    pub fn rate(&self) -> f32 {
        f32::from_bits(self.rate.load(Ordering::Relaxed))
    }

    pub fn try_lock_slot(&self, index: usize) -> Option<MutexGuard<'_, Slot>> {
        self.slots.get(index)?.get()?.try_lock().ok()
    }
}

/// The main thread's side of the reverbs.
pub struct Mixer {
    pub(crate) shared: Arc<SharedState>,
    controls: Vec<Input<Return>>,
}

impl Mixer {
    /// Makes a mixer with no reverbs. [`Self::set`] adds them.
    pub fn new(rate: f32) -> Self {
        let mix = Mutex::new(Box::new([[[0.0; 2]; LONGEST_BLOCK]; MOST_PAIRS]));
        // The lock is taken once here, since some systems allocate on first use and the audio thread must not.
        drop(mix.try_lock());
        Self {
            shared: Arc::new(SharedState {
                rate: AtomicU32::new(rate.to_bits()),
                slots: std::array::from_fn(|_| OnceLock::new()),
                mix,
                blocks: AtomicU64::new(0),
                frames: AtomicU64::new(0),
            }),
            controls: Vec::new(),
        }
    }

    /// Sets the reverb in one slot. The first use of a slot allocates it and those before it.
    pub fn set(&mut self, index: usize, params: Return) {
        for unused in self.shared.slots.iter().take(index + 1).skip(self.controls.len()) {
            let (control, output) = triple_buffer(&Return::default());
            let slot = Box::new(Mutex::new(Slot::new(self.shared.rate(), output)));
            drop(slot.try_lock());
            unused.get_or_init(|| slot);
            self.controls.push(control);
        }
        if let Some(control) = self.controls.get_mut(index) {
            control.write(params);
        }
    }

    /// Follows the host's mix rate. A change empties the reverbs, whose delay lines are sized for one rate.
    pub fn set_rate(&mut self, rate: f32) {
        if self.shared.rate.swap(rate.to_bits(), Ordering::Relaxed) != rate.to_bits() {
            for slot in self.shared.slots.iter().filter_map(OnceLock::get) {
                // Allocating and freeing stay outside the lock.
                let mut reverb = Reverb::new(rate);
                slot.lock().unwrap_or_else(PoisonError::into_inner).swap_reverb(&mut reverb);
            }
        }
    }

    /// How many frames the audio thread has mixed.
    pub fn frames_mixed(&self) -> u64 {
        self.shared.frames.load(Ordering::Relaxed)
    }

    /// How many blocks the audio thread has mixed.
    pub fn blocks_mixed(&self) -> u64 {
        self.shared.blocks.load(Ordering::Relaxed)
    }

    /// The processor for the audio thread to run.
    pub fn returns(&self) -> ReturnProcessor {
        ReturnProcessor(self.shared.clone())
    }
}

/// Runs a [`Mixer`]'s reverbs.
#[derive(Clone)]
pub struct ReturnProcessor(Arc<SharedState>);

impl ReturnProcessor {
    /// Writes one block of the returns for one pair of speakers. In each block, call it after every
    /// `SendProcessor`, and for the first pair first.
    pub fn process(&self, pair: SpeakerPair, output: &mut [Frame]) {
        output.fill([0.0; 2]);
        let (Ok(mut mix), frames) = (self.0.mix.try_lock(), output.len().min(LONGEST_BLOCK)) else { return };
        if pair.index == 0 {
            self.0.blocks.fetch_add(1, Ordering::Relaxed);
            self.0.frames.fetch_add(frames as u64, Ordering::Relaxed);
            let mix = &mut mix[..pair.count.min(MOST_PAIRS)];
            mix.iter_mut().for_each(|block| block[..frames].fill([0.0; 2]));
            for index in 0..MOST_SLOTS {
                let Some(mut slot) = self.0.try_lock_slot(index) else { break };
                // `output` is not needed yet, so it serves as scratch space for what one reverb feeds to another.
                let fed = &mut output[..frames];
                if let Some(mut next) = slot.run(mix, fed).and_then(|next| self.0.try_lock_slot(next)) {
                    let sums = next.input(0).as_flattened_mut().iter_mut();
                    sums.zip(fed.as_flattened()).for_each(|(sum, more)| *sum += more);
                }
            }
        }
        if let Some(block) = mix.get(pair.index) {
            output[..frames].copy_from_slice(&block[..frames]);
        }
    }
}
