//! A bed voice's `AudioEffectLowPassFilter`, whose cutoff is kept below half the mix rate.
//!
//! Above that, Godot's filter blows up within one block and silences the whole game. A change of device changes the
//! rate on the audio thread, sooner than the main thread could react. So the main thread only says which cutoff it
//! wants, and the audio thread sets it just before the filter runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use godot::classes::audio_effect_filter::FilterDb;
use godot::classes::{AudioEffect, AudioEffectLowPassFilter, AudioServer};
use godot::prelude::*;
use godot::sys;
use propagation_core::Hertz;

use super::method::Method;

const HIGHEST_CUTOFF_PER_MIX_RATE: f64 = 0.45;

/// Clones share one filter, so that the main thread and the audio thread can each hold it.
#[derive(Clone)]
pub struct LowPass {
    filter: Gd<AudioEffectLowPassFilter>,
    /// The cutoff that the main thread wants, as the bits of an `f32`.
    wanted: Arc<AtomicU32>,
    server_object: sys::GDExtensionObjectPtr,
    filter_object: sys::GDExtensionObjectPtr,
    get_mix_rate: Method,
    set_cutoff: Method,
}

impl LowPass {
    pub fn new() -> Self {
        // These give a Butterworth filter, which is 3 dB down at its cutoff.
        let mut filter = AudioEffectLowPassFilter::new_gd();
        filter.set_db(FilterDb::FILTER_6DB);
        filter.set_resonance(std::f32::consts::FRAC_1_SQRT_2);
        Self {
            wanted: Arc::new(AtomicU32::new(Hertz::OPEN.0.to_bits())),
            server_object: AudioServer::singleton().obj_sys(),
            filter_object: filter.obj_sys(),
            get_mix_rate: Method::find("AudioServer", "get_mix_rate", 1740695150),
            set_cutoff: Method::find("AudioEffectFilter", "set_cutoff", 373806689),
            filter,
        }
    }

    pub fn effect(&self) -> Gd<AudioEffect> {
        self.filter.clone().upcast()
    }

    /// Takes effect in the next block.
    pub fn set_cutoff(&self, cutoff: Hertz) {
        self.wanted.store(cutoff.0.to_bits(), Ordering::Relaxed);
    }

    /// Applies the wanted cutoff. The audio thread calls this before each block.
    #[expect(unsafe_code, reason = "see `Method`")]
    pub fn tune(&self) {
        let (mut rate, wanted) = (0f64, f32::from_bits(self.wanted.load(Ordering::Relaxed)));
        // SAFETY: The server is the caller, and `self.filter` keeps the filter alive. The first method returns a
        // `float` and has no arguments, and the second takes one and returns nothing.
        unsafe {
            self.get_mix_rate.call(self.server_object, &[], (&raw mut rate).cast());
            let cutoff = f64::from(wanted).min(HIGHEST_CUTOFF_PER_MIX_RATE * rate);
            self.set_cutoff.call(self.filter_object, &[(&raw const cutoff).cast()], std::ptr::null_mut());
        }
    }
}
