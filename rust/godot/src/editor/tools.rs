//! Puts the tools into the editor, and runs them in each frame.

use std::time::Duration;

use godot::classes::EditorPlugin;
use godot::classes::editor_plugin::CustomControlContainer;
use godot::prelude::*;
use propagation_core::geometry::is_usable_point;

use super::audition::Audition;
use super::door_slider::PropagationInspectorPlugin;
use super::gizmos::PropagationGizmoPlugin;
use super::overlay::{self, Overlay};
use super::panel::Panel;
use super::starter_shapes::StarterShapes;
use super::study::Study;
use super::toolbar::{Action, Toolbar};
use super::{Pace, conversion, edited_scene};
use crate::convert::head_of;

const TOOLBAR: CustomControlContainer = CustomControlContainer::SPATIAL_EDITOR_MENU;
/// Often enough for a door that is being tried.
const SHORTEST_REST: Duration = Duration::from_millis(50);

pub(super) struct Tools {
    plugin: Gd<EditorPlugin>,
    gizmos: Gd<PropagationGizmoPlugin>,
    inspector: Gd<PropagationInspectorPlugin>,
    starter_shapes: StarterShapes,
    toolbar: Toolbar,
    panel: Panel,
    pub overlay: Overlay,
    /// There is one only while it is being listened to or looked at.
    study: Option<(Study, Pace)>,
    audition: Option<Audition>,
    scene: Option<InstanceId>,
}

impl Tools {
    pub fn new(mut plugin: Gd<EditorPlugin>) -> Self {
        let (gizmos, inspector) = (PropagationGizmoPlugin::create(), PropagationInspectorPlugin::new_gd());
        let (toolbar, panel, starter_shapes) = (Toolbar::new(), Panel::new(), StarterShapes::new(plugin.get_tree()));
        plugin.add_node_3d_gizmo_plugin(&gizmos);
        plugin.add_inspector_plugin(&inspector);
        plugin.add_control_to_container(TOOLBAR, &toolbar.root);
        plugin.add_control_to_bottom_panel(&panel.root, "Propagation");
        let (overlay, study, audition, scene) = Default::default();
        Self { plugin, gizmos, inspector, starter_shapes, toolbar, panel, overlay, study, audition, scene }
    }

    pub fn process(&mut self) {
        self.starter_shapes.process();
        self.inspector.bind_mut().read_sliders();
        self.obey_menu();
        let scene = edited_scene().filter(|scene| scene.is_inside_tree());
        if std::mem::replace(&mut self.scene, scene.as_ref().map(Gd::instance_id)) != self.scene {
            (self.study, self.audition) = (None, None);
            self.panel.forget_scene();
        }
        self.panel.findings.process();
        self.switch_audition();
        match scene.filter(|_| self.audition.is_some() || self.panel.why.is_shown()) {
            Some(scene) => self.study(&scene),
            None => {
                self.study = None;
                self.panel.why.hide_views();
            }
        }
        let overlay = Overlay::of(self.toolbar.shows_names(), self.panel.why.trails(), self.panel.why.ends());
        if std::mem::replace(&mut self.overlay, overlay) != self.overlay {
            self.plugin.update_overlays();
        }
    }

    fn obey_menu(&mut self) {
        match self.toolbar.take_action() {
            Some(action @ (Action::Explain | Action::Check)) => {
                self.plugin.make_bottom_panel_item_visible(&self.panel.root);
                if action == Action::Check { self.panel.show_findings() } else { self.panel.show_why() }
            }
            Some(Action::Convert(classes)) => conversion::convert_selection(classes),
            Some(Action::ToggleNames) | None => {}
        }
    }

    /// Each audition has a solver of its own, which starts with no voices.
    fn switch_audition(&mut self) {
        let requested = self.panel.why.take_play_request();
        if requested.is_some() {
            self.toolbar.listen.set_pressed(true);
        }
        // The game has the speakers while it runs.
        let is_wanted =
            self.toolbar.listen.is_pressed() && !godot::classes::EditorInterface::singleton().is_playing_scene();
        if (is_wanted && self.scene.is_some()) != self.audition.is_some() {
            self.audition = self.audition.is_none().then(|| Audition::new(&mut self.plugin)).flatten();
            self.study = None;
        }
        self.audition.iter_mut().for_each(|audition| audition.requested.extend(requested));
    }

    fn study(&mut self, scene: &Gd<Node>) {
        let Some(camera) = overlay::cameras().next() else { return };
        let (head, eye) = head_of(&camera);
        let (study, pace) = self.study.get_or_insert_with(|| (Study::new(), Pace::default()));
        pace.run(SHORTEST_REST, || study.follow(scene, self.audition.as_mut()));
        let listener = self.panel.why.listener(eye);
        if let Some(audition) = self.audition.as_mut().filter(|_| is_usable_point(listener)) {
            audition.play(&mut study.core, listener, head);
        }
        if self.panel.why.is_shown() {
            self.panel.why.show(&mut study.core, listener);
        } else {
            self.panel.why.hide_views();
        }
    }
}

impl Drop for Tools {
    fn drop(&mut self) {
        self.plugin.remove_node_3d_gizmo_plugin(&self.gizmos);
        self.plugin.remove_inspector_plugin(&self.inspector);
        self.plugin.remove_control_from_container(TOOLBAR, &self.toolbar.root);
        self.plugin.remove_control_from_bottom_panel(&self.panel.root);
        self.plugin.update_overlays();
        self.toolbar.root.clone().free();
        self.panel.root.clone().free();
    }
}
