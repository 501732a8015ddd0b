//! A voice's `AudioEffectLowPassFilter`, whose cutoff is kept below half the mix rate.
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

const HIGHEST_CUTOFF_PER_MIX_RATE: f64 = 0.45;

/// Clones share one filter, so that the main thread and the audio thread can each hold it.
#[derive(Clone)]
pub(super) struct LowPass {
    filter: Gd<AudioEffectLowPassFilter>,
    /// The cutoff that the main thread wants, as the bits of an `f32`.
    wanted: Arc<AtomicU32>,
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
            get_mix_rate: Method::find(AudioServer::singleton().obj_sys(), "AudioServer", "get_mix_rate", 1740695150),
            set_cutoff: Method::find(filter.obj_sys(), "AudioEffectFilter", "set_cutoff", 373806689),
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
        let mut rate = 0f64;
        let (Self { get_mix_rate: get, set_cutoff: set, .. }, wanted) = (self, self.wanted.load(Ordering::Relaxed));
        // SAFETY: The server is the caller, and `self.filter` keeps the filter alive. Godot passes a `float` as an
        // `f64`. The first method returns one and has no arguments, and the second takes one and returns nothing.
        unsafe {
            let call = sys::interface_fn!(object_method_bind_ptrcall);
            call(get.bind, get.object, std::ptr::null(), (&raw mut rate).cast());
            let cutoff = f64::from(f32::from_bits(wanted)).min(HIGHEST_CUTOFF_PER_MIX_RATE * rate);
            call(set.bind, set.object, [(&raw const cutoff).cast()].as_ptr(), std::ptr::null_mut());
        }
    }
}

/// A raw handle to one object's method, for the audio thread. A call through gdext would first validate the object,
/// which takes a lock.
#[derive(Clone, Copy)]
struct Method {
    object: sys::GDExtensionObjectPtr,
    bind: sys::GDExtensionMethodBindPtr,
}

impl Method {
    /// `hash` is that of the method's signature in Godot's `extension_api.json`, which later versions keep working.
    #[expect(unsafe_code, reason = "gdext has no safe way to look up a method")]
    fn find(object: sys::GDExtensionObjectPtr, class: &str, method: &str, hash: i64) -> Self {
        let [class, method] = [class, method].map(StringName::from);
        // SAFETY: Both names live until the call has returned.
        let bind =
            unsafe { sys::interface_fn!(classdb_get_method_bind)(class.string_sys(), method.string_sys(), hash) };
        assert!(!bind.is_null(), "this Godot has no {class}.{method}()");
        Self { object, bind }
    }
}
