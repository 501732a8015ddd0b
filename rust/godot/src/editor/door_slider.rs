//! The Try Door slider in a portal's inspector, which previews the door's progress without changing the scene.

use godot::classes::control::SizeFlags;
use godot::classes::{CheckBox, EditorInspectorPlugin, HBoxContainer, HSlider, IEditorInspectorPlugin};
use godot::prelude::*;

use crate::convert::alive;
use crate::nodes::AudioPortal3D;
use crate::nodes::editor_state::{door_override, set_door_override};

/// The controls of one portal that is being inspected.
struct SliderRow {
    portal: InstanceId,
    switch: InstanceId,
    slider: InstanceId,
    last_value: f64,
}

/// Adds the Try Door slider to the inspector of an `AudioPortal3D`.
#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorInspectorPlugin)]
pub(super) struct PropagationInspectorPlugin {
    rows: Vec<SliderRow>,
    base: Base<EditorInspectorPlugin>,
}

#[godot_api]
impl IEditorInspectorPlugin for PropagationInspectorPlugin {
    fn can_handle(&self, object: Option<Gd<Object>>) -> bool {
        object.is_some_and(|object| object.is_class("AudioPortal3D"))
    }

    fn parse_category(&mut self, object: Option<Gd<Object>>, category: GString) {
        let portal = object.and_then(|object| object.try_cast::<AudioPortal3D>().ok());
        let Some(portal) = portal.filter(|_| category == "AudioPortal3D") else { return };
        let (mut row, mut switch, mut slider) =
            (HBoxContainer::new_alloc(), CheckBox::new_alloc(), HSlider::new_alloc());
        switch.set_text("Try Door");
        switch.set_pressed(door_override(portal.instance_id()).is_some());
        slider.set_name("TryDoor");
        slider.set_max(1.0);
        slider.set_step(0.01);
        slider.set_value(AudioPortal3D::get_open_progress(portal.clone()));
        slider.set_h_size_flags(SizeFlags::EXPAND_FILL);
        slider.set_v_size_flags(SizeFlags::SHRINK_CENTER);
        switch.set_tooltip_text("From shut to open, for Listen and the Propagation panel. The scene is not changed.");
        row.add_child(&switch);
        row.add_child(&slider);
        self.rows.push(SliderRow {
            portal: portal.instance_id(),
            switch: switch.instance_id(),
            slider: slider.instance_id(),
            last_value: slider.get_value(),
        });
        self.base_mut().add_custom_control(&row);
    }
}

impl PropagationInspectorPlugin {
    /// Passes each slider's value on to its portal. Moving a slider also turns its check box on.
    pub fn read_sliders(&mut self) {
        self.rows.retain_mut(|SliderRow { portal, switch, slider, last_value }| {
            let Some((mut switch, slider)) = alive::<CheckBox>(Some(*switch)).zip(alive::<HSlider>(Some(*slider)))
            else {
                return false;
            };
            if std::mem::replace(last_value, slider.get_value()) != *last_value {
                switch.set_pressed(true);
            }
            set_door_override(*portal, switch.is_pressed().then_some(*last_value));
            true
        });
    }
}
