//! The entry point through which Godot loads the library.

#![expect(unsafe_code, reason = "the entry point of every GDExtension")]

use godot::init::InitStage;
use godot::prelude::*;

use crate::{background, manager};

struct AudioPropagation;

#[gdextension(entry_symbol = audio_propagation_init)]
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
