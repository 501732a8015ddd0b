//! An input that the host plays itself, and that it writes here in each block.
//!
//! The host may write a block before or after the renderer has mixed, so a voice always reads the block before.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use crate::block::{BLOCK, Frame};
use crate::commands::Meters;
use crate::input::Input;
use crate::speakers::PanLaw;

struct CapturedBlock {
    /// Its number on the renderer's clock. `None` until it has been written.
    number: Option<u64>,
    frames: [Frame; BLOCK],
}

/// Carries the sound of one player at a time to that player's voice.
pub struct Capture {
    /// Only the audio thread takes this lock.
    blocks: Mutex<[CapturedBlock; 2]>,
    /// The first block that belongs to the latest voice.
    handed_over: AtomicU64,
    meters: Arc<Meters>,
    pan_law: PanLaw,
}

impl Capture {
    pub(crate) fn new(meters: Arc<Meters>, pan_law: PanLaw) -> Arc<Self> {
        let blocks = Mutex::new([(); 2].map(|()| CapturedBlock { number: None, frames: [[0.0; 2]; BLOCK] }));
        let capture = Arc::new(Self { blocks, handed_over: AtomicU64::new(0), meters, pan_law });
        // The lock is taken once here, since some systems allocate on first use and the audio thread must not.
        drop(capture.blocks.try_lock());
        capture
    }

    fn current_block(&self) -> u64 {
        self.meters.frames.load(Ordering::Relaxed) / BLOCK as u64
    }

    /// Takes the front channels of a sound that Godot has centred over this many pairs of speakers. Call it before
    /// [`crate::Renderer::end_block`].
    pub fn write(&self, frames: &[Frame], pairs: usize) {
        let (number, makeup) = (self.current_block(), self.pan_law.centre_makeup(pairs));
        if let Ok(mut blocks) = self.blocks.try_lock() {
            let block = &mut blocks[number as usize % 2];
            block.number = Some(number);
            block.frames.iter_mut().zip(frames).for_each(|(kept, frame)| *kept = frame.map(|sample| sample * makeup));
        }
    }
}

/// Reads a capture from now until it is handed to another voice, and is silent after that.
pub(crate) struct CaptureInput {
    capture: Arc<Capture>,
    first_block: u64,
    /// The first block that is no longer its own.
    end_block: u64,
    /// It joins a sound that is already playing, so its first block would click without a fade.
    fades_in: bool,
}

impl CaptureInput {
    pub fn new(capture: Arc<Capture>, fades_in: bool) -> Self {
        let first_block = capture.current_block();
        capture.handed_over.store(first_block, Ordering::Relaxed);
        Self { capture, first_block, end_block: u64::MAX, fades_in }
    }
}

impl Input for CaptureInput {
    fn pull(&mut self, _: f32, frames: &mut [Frame]) -> usize {
        let handed_over = self.capture.handed_over.load(Ordering::Relaxed);
        if handed_over != self.first_block {
            self.end_block = self.end_block.min(handed_over);
        }
        let own_blocks = self.first_block..self.end_block;
        let wanted = self.capture.current_block().checked_sub(1).filter(|number| own_blocks.contains(number));
        frames.fill([0.0; 2]);
        if let (Some(_), Ok(blocks)) = (wanted, self.capture.blocks.try_lock())
            && let Some(block) = blocks.iter().find(|block| block.number == wanted)
        {
            frames.iter_mut().zip(&block.frames).for_each(|(frame, captured)| *frame = *captured);
        }
        if self.fades_in && frames.iter().any(|frame| *frame != [0.0; 2]) {
            self.fades_in = false;
            for (index, frame) in frames.iter_mut().enumerate() {
                *frame = frame.map(|sample| sample * index as f32 / BLOCK as f32);
            }
        }
        frames.len()
    }
}
