//! Calls into Godot from the audio thread. A call through gdext would first validate its object, which takes a lock.

#![expect(unsafe_code, reason = "gdext has no safe way to look up or call a method without that check")]

use godot::prelude::*;
use godot::sys;

/// A raw handle to one of Godot's methods.
#[derive(Clone, Copy)]
pub(super) struct Method(sys::GDExtensionMethodBindPtr);

// SAFETY: A method bind is immutable, and lives as long as the engine.
unsafe impl Send for Method {}
// SAFETY: As above.
unsafe impl Sync for Method {}

impl Method {
    /// `hash` is that of the method's signature in Godot's `extension_api.json`, which later versions keep working.
    pub fn find(class: &str, method: &str, hash: i64) -> Self {
        let [class, method] = [class, method].map(StringName::from);
        // SAFETY: Both names live until the call has returned.
        let bind =
            unsafe { sys::interface_fn!(classdb_get_method_bind)(class.string_sys(), method.string_sys(), hash) };
        assert!(!bind.is_null(), "this Godot has no {class}.{method}()");
        Self(bind)
    }

    /// # Safety
    ///
    /// `object` must be alive and of the method's class. The arguments and the result must point to values of the
    /// method's types, where a `float` is an `f64` and an `int` an `i64`.
    pub unsafe fn call(
        self,
        object: sys::GDExtensionObjectPtr,
        arguments: &[sys::GDExtensionConstTypePtr],
        result: sys::GDExtensionTypePtr,
    ) {
        // SAFETY: The caller vouches for the pointers.
        unsafe { sys::interface_fn!(object_method_bind_ptrcall)(self.0, object, arguments.as_ptr(), result) }
    }
}
