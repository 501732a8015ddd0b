//! Loads the head that `hrtf_path` names.

use std::sync::Arc;

use godot::classes::FileAccess;
use godot::prelude::*;
use propagation_render::Hrtf;

/// A game that keeps switching between bad files must not fill the log.
const MOST_WARNINGS: usize = 10;

#[derive(Default)]
pub struct Headphones {
    /// The last head, by its path. It is kept while speakers are in use, so that switching back is quick.
    loaded: Option<(GString, Arc<Hrtf>)>,
    /// The paths that have been warned about.
    failed: Vec<GString>,
}

impl Headphones {
    /// The head in a SOFA file. For an empty path or a bad file, it is the built-in head.
    pub fn head(&mut self, path: &GString) -> Arc<Hrtf> {
        self.loaded.take_if(|(loaded, _)| loaded != path);
        let load = || {
            let read = (!path.is_empty()).then(|| read(path));
            if let Some(Err(reason)) = &read
                && !self.failed.contains(path)
                && self.failed.len() < MOST_WARNINGS
            {
                self.failed.push(path.clone());
                godot_warn!(
                    "PropagationManager: hrtf_path \"{path}\" is not used, since {reason}. The built-in head is used \
                    instead. Choose a SOFA file, or clear the setting."
                );
            }
            (path.clone(), Arc::new(read.and_then(Result::ok).unwrap_or_else(Hrtf::built_in)))
        };
        self.loaded.get_or_insert_with(load).1.clone()
    }
}

fn read(path: &GString) -> Result<Hrtf, String> {
    if !FileAccess::file_exists(path) {
        return Err("there is no such file".to_owned());
    }
    Hrtf::from_sofa(FileAccess::get_file_as_bytes(path).as_slice()).map_err(|error| error.to_string())
}
