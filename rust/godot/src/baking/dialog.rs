//! The editor's progress window.

use godot::classes::editor_toaster::Severity;
use godot::classes::object::ConnectFlags;
use godot::classes::{AcceptDialog, EditorInterface, ProgressBar};
use godot::prelude::*;

use crate::convert::alive;

/// Dropping it closes the window.
pub(super) struct Dialog {
    window: InstanceId,
    bar: InstanceId,
}

impl Dialog {
    pub fn open(cancel: &Callable) -> Self {
        let (mut window, mut bar, mut editor) =
            (AcceptDialog::new_alloc(), ProgressBar::new_alloc(), EditorInterface::singleton());
        bar.set_max(1.0);
        bar.set_custom_minimum_size(Vector2::new(360.0 * editor.get_editor_scale(), 0.0));
        window.set_title("Baking Audio Zones");
        window.set_ok_button_text("Cancel");
        window.add_child(&bar);
        for signal in ["confirmed", "canceled"] {
            window.connect_flags(signal, cancel, ConnectFlags::DEFERRED);
        }
        editor.popup_dialog_centered(&window);
        Self { window: window.instance_id(), bar: bar.instance_id() }
    }

    pub fn show(&self, done: f32) {
        alive::<ProgressBar>(Some(self.bar)).into_iter().for_each(|mut bar| bar.set_value(done.into()));
    }

    /// Closes the window, and reports the result in a toast.
    pub fn close(self, message: &str, is_good: bool) {
        if let Some(mut toaster) = EditorInterface::singleton().get_editor_toaster() {
            toaster.push_toast_ex(message).severity(if is_good { Severity::INFO } else { Severity::WARNING }).done();
        }
    }
}

impl Drop for Dialog {
    fn drop(&mut self) {
        if let Some(mut window) = alive::<AcceptDialog>(Some(self.window)) {
            window.hide();
            window.queue_free();
        }
    }
}
