//! The entry point through which Godot loads the library.

#![expect(unsafe_code, reason = "the entry point of every GDExtension")]

use godot::init::InitStage;
use godot::prelude::*;
use godot::sys::{
    GDExtensionBool, GDExtensionClassLibraryPtr, GDExtensionInitialization, GDExtensionInterfaceGetProcAddress,
};

use crate::{background, late_binding, manager};

/// The `entry_symbol` of the `.gdextension` file.
#[unsafe(no_mangle)]
unsafe extern "C" fn audio_propagation_init(
    get_proc_address: GDExtensionInterfaceGetProcAddress,
    library: GDExtensionClassLibraryPtr,
    initialization: *mut GDExtensionInitialization,
) -> GDExtensionBool {
    // SAFETY: Godot calls this, and the arguments are its own.
    unsafe { audio_propagation_init_gdext(late_binding::interface_for(get_proc_address), library, initialization) }
}

struct AudioPropagation;

#[gdextension(entry_symbol = audio_propagation_init_gdext)]
unsafe impl ExtensionLibrary for AudioPropagation {
    fn on_stage_init(stage: InitStage) {
        if stage == InitStage::Scene {
            manager::register_project_settings();
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        if stage == InitStage::Scene {
            background::stop();
        }
    }
}
