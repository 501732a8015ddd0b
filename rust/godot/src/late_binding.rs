//! Looks up each of Godot's methods when it is first called, so that the library loads in an export template that was
//! built without some modules.
//!
//! gdext looks up every method of every class as it loads, and refuses to load if one is missing. Its own remedy,
//! `lazy-function-tables`, cannot be used with threads. So gdext is given an interface in which a look-up only notes the
//! method's name.

#![expect(unsafe_code, reason = "it stands between gdext and Godot's C interface")]

use std::ffi::{CStr, c_char, c_void};
use std::mem::transmute;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use godot::builtin::{StringName, Variant};
use godot::sys::*;

/// The audio thread calls the methods of these classes, and must not have to look one up. Every Godot has them.
const BOUND_AT_ONCE: [&str; 5] =
    ["Object", "RefCounted", "AudioServer", "AudioStreamPlayback", "AudioStreamPlaybackResampled"];

type Function = unsafe extern "C" fn();

/// The functions of Godot's that are stood in for.
struct GodotInterface {
    get_proc_address: unsafe extern "C" fn(*const c_char) -> Option<Function>,
    get_method_bind: GDExtensionInterfaceClassdbGetMethodBind,
    call: GDExtensionInterfaceObjectMethodBindCall,
    ptrcall: GDExtensionInterfaceObjectMethodBindPtrcall,
}

const GET_METHOD_BIND: &CStr = c"classdb_get_method_bind";
const CALL: &CStr = c"object_method_bind_call";
const PTRCALL: &CStr = c"object_method_bind_ptrcall";

static GODOT: OnceLock<GodotInterface> = OnceLock::new();

fn godot() -> &'static GodotInterface {
    GODOT.get().expect("gdext gets the stand-ins only from `interface_for`")
}

/// What gdext holds in place of a method bind. It lives as long as the process, as a real one does.
struct LateMethod {
    /// Null until the first call, and for good if Godot lacks the method.
    bind: AtomicPtr<c_void>,
    class: Box<str>,
    name: Box<str>,
    hash: GDExtensionInt,
}

impl LateMethod {
    /// `None` if Godot lacks the method, which Godot then reports.
    fn bind(&self) -> Option<GDExtensionMethodBindPtr> {
        if self.bind.load(Ordering::Acquire).is_null() {
            let [class, name] = [&self.class, &self.name].map(|text| StringName::from(&**text));
            // SAFETY: A `StringName` has the layout of Godot's, and both outlive the call.
            let found =
                unsafe { (godot().get_method_bind)((&raw const class).cast(), (&raw const name).cast(), self.hash) };
            self.bind.store(found.cast_mut().cast(), Ordering::Release);
        }
        let bind: GDExtensionMethodBindPtr = self.bind.load(Ordering::Acquire).cast_const().cast();
        (!bind.is_null()).then_some(bind)
    }
}

/// The `get_proc_address` to give gdext in place of Godot's. `None` if Godot's lacks a function.
///
/// # Safety
///
/// The argument must be the one that Godot passed to the entry point.
pub unsafe fn interface_for(real: GDExtensionInterfaceGetProcAddress) -> GDExtensionInterfaceGetProcAddress {
    let real = real?;
    // SAFETY: Each function has the type that Godot's header gives for its name.
    let interface = unsafe {
        GodotInterface {
            get_proc_address: real,
            get_method_bind: transmute::<Function, GDExtensionInterfaceClassdbGetMethodBind>(real(
                GET_METHOD_BIND.as_ptr(),
            )?),
            call: transmute::<Function, GDExtensionInterfaceObjectMethodBindCall>(real(CALL.as_ptr())?),
            ptrcall: transmute::<Function, GDExtensionInterfaceObjectMethodBindPtrcall>(real(PTRCALL.as_ptr())?),
        }
    };
    GODOT.get_or_init(|| interface);
    Some(get_proc_address)
}

unsafe extern "C" fn get_proc_address(name: *const c_char) -> Option<Function> {
    // SAFETY: The name is a C string, and gdext casts each function back to the type that goes with its name.
    unsafe {
        Some(match CStr::from_ptr(name) {
            it if it == GET_METHOD_BIND => {
                transmute::<GDExtensionInterfaceClassdbGetMethodBind, Function>(get_method_bind)
            }
            it if it == CALL => transmute::<GDExtensionInterfaceObjectMethodBindCall, Function>(call),
            it if it == PTRCALL => transmute::<GDExtensionInterfaceObjectMethodBindPtrcall, Function>(ptrcall),
            _ => (godot().get_proc_address)(name)?,
        })
    }
}

unsafe extern "C" fn get_method_bind(
    class: GDExtensionConstStringNamePtr,
    name: GDExtensionConstStringNamePtr,
    hash: GDExtensionInt,
) -> GDExtensionMethodBindPtr {
    // SAFETY: Both point to names. gdext has set up its strings before it looks up any class's methods.
    let [class, name] = [class, name].map(|text| unsafe { &*text.cast::<StringName>() }.to_string().into_boxed_str());
    let method = Box::leak(Box::new(LateMethod { bind: AtomicPtr::default(), class, name, hash }));
    if BOUND_AT_ONCE.contains(&&*method.class) {
        method.bind();
    }
    std::ptr::from_ref(method).cast()
}

unsafe extern "C" fn call(
    method: GDExtensionMethodBindPtr,
    object: GDExtensionObjectPtr,
    arguments: *const GDExtensionConstVariantPtr,
    count: GDExtensionInt,
    result: GDExtensionUninitializedVariantPtr,
    error: *mut GDExtensionCallError,
) {
    // SAFETY: `method` came from `get_method_bind`, and the rest is passed on as gdext gave it.
    unsafe {
        match (*method.cast::<LateMethod>()).bind() {
            Some(bind) => (godot().call)(bind, object, arguments, count, result, error),
            None => {
                result.cast::<Variant>().write(Variant::nil());
                (*error).error = GDEXTENSION_CALL_ERROR_INVALID_METHOD;
            }
        }
    }
}

/// A missing method leaves the result at the default that gdext has given it.
unsafe extern "C" fn ptrcall(
    method: GDExtensionMethodBindPtr,
    object: GDExtensionObjectPtr,
    arguments: *const GDExtensionConstTypePtr,
    result: GDExtensionTypePtr,
) {
    // SAFETY: As in `call`.
    unsafe {
        if let Some(bind) = (*method.cast::<LateMethod>()).bind() {
            (godot().ptrcall)(bind, object, arguments, result);
        }
    }
}
