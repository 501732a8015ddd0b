//! Puts the tools into the editor, and runs them in each frame.

use std::time::Duration;

use godot::classes::EditorPlugin;
use godot::classes::editor_plugin::CustomControlContainer;
use godot::prelude::*;
use propagation_core::geometry::is_usable_point;

use super::conversion::{PendingConversion, convert_selection};
use super::door_slider::PropagationInspectorPlugin;
use super::gizmos::PropagationGizmoPlugin;
use super::listen::Listen;
use super::overlay::{self, Overlay};
use super::panel::Panel;
use super::player_section::PropagationPlayerInspector;
use super::scene_model::SceneModel;
use super::starter_shapes::StarterShapes;
use super::toolbar::{Action, Toolbar};
use super::{Throttle, edited_scene};
use crate::convert::head_of;

const TOOLBAR: CustomControlContainer = CustomControlContainer::SPATIAL_EDITOR_MENU;
/// The scene is read at most this often, which is enough for the Try Door slider to sound smooth.
const SHORTEST_REST: Duration = Duration::from_millis(50);

pub(super) struct Tools {
    plugin: Gd<EditorPlugin>,
    gizmos: Gd<PropagationGizmoPlugin>,
    inspector: Gd<PropagationInspectorPlugin>,
    player_inspector: Gd<PropagationPlayerInspector>,
    conversion: Option<PendingConversion>,
    starter_shapes: StarterShapes,
    toolbar: Toolbar,
    panel: Panel,
    pub overlay: Overlay,
    /// It exists only while Listen is on or the Why tab is shown.
    model: Option<SceneModel>,
    throttle: Throttle,
    listen: Option<Listen>,
    scene: Option<InstanceId>,
}

impl Tools {
    pub fn new(mut plugin: Gd<EditorPlugin>) -> Self {
        let (gizmos, inspector) = (PropagationGizmoPlugin::create(), PropagationInspectorPlugin::new_gd());
        let (toolbar, panel, starter_shapes) = (Toolbar::new(), Panel::new(), StarterShapes::new(plugin.get_tree()));
        plugin.add_node_3d_gizmo_plugin(&gizmos);
        plugin.add_inspector_plugin(&inspector);
        let player_inspector = PropagationPlayerInspector::new_gd();
        plugin.add_inspector_plugin(&player_inspector);
        plugin.add_control_to_container(TOOLBAR, &toolbar.root);
        plugin.add_control_to_bottom_panel(&panel.root, "Propagation");
        let (overlay, model, throttle, listen, scene) = Default::default();
        Self {
            plugin,
            gizmos,
            inspector,
            player_inspector,
            conversion: None,
            starter_shapes,
            toolbar,
            panel,
            overlay,
            model,
            throttle,
            listen,
            scene,
        }
    }

    pub fn process(&mut self) {
        self.starter_shapes.process();
        self.inspector.bind_mut().read_sliders();
        self.player_inspector.bind_mut().follow_players();
        self.handle_menu();
        let scene = edited_scene().filter(|scene| scene.is_inside_tree());
        if std::mem::replace(&mut self.scene, scene.as_ref().map(Gd::instance_id)) != self.scene {
            (self.model, self.listen) = (None, None);
            self.panel.forget_scene();
        }
        self.panel.check.process();
        self.switch_listen();
        match scene.filter(|_| self.listen.is_some() || self.panel.why.is_shown()) {
            Some(scene) => self.update_model(&scene),
            None => {
                self.model = None;
                self.panel.why.hide_views();
            }
        }
        let overlay = Overlay::of(self.toolbar.shows_names(), self.panel.why.paths(), self.panel.why.endpoints());
        if std::mem::replace(&mut self.overlay, overlay) != self.overlay {
            self.plugin.update_overlays();
        }
    }

    fn handle_menu(&mut self) {
        match self.toolbar.take_action() {
            Some(action @ (Action::Explain | Action::Check)) => {
                self.plugin.make_bottom_panel_item_visible(&self.panel.root);
                if action == Action::Check { self.panel.show_check() } else { self.panel.show_why() }
            }
            Some(Action::Convert { from, to }) => self.conversion = convert_selection(from, to),
            Some(Action::ToggleNames) | None => {}
        }
    }

    /// Starts or stops Listen. Each start gets a new core, since the new mixer has none of the old core's voices.
    fn switch_listen(&mut self) {
        let requested = self.panel.why.take_play_request();
        if requested.is_some() {
            self.toolbar.listen.set_pressed(true);
        }
        // Listen is silent while the game runs, so that the two do not play over each other.
        let is_wanted =
            self.toolbar.listen.is_pressed() && !godot::classes::EditorInterface::singleton().is_playing_scene();
        if (is_wanted && self.scene.is_some()) != self.listen.is_some() {
            self.listen = self.listen.is_none().then(|| Listen::new(&mut self.plugin));
            self.model = None;
        }
        self.listen.iter_mut().for_each(|listen| listen.requested.extend(requested));
    }

    fn update_model(&mut self, scene: &Gd<Node>) {
        let Some(camera) = overlay::cameras().next() else { return };
        let (head, eye) = head_of(&camera);
        if self.model.is_none() {
            // A new model is empty, so it must be read at once.
            self.throttle = Throttle::default();
        }
        let model = self.model.get_or_insert_with(SceneModel::new);
        self.throttle.run(SHORTEST_REST, || model.refresh(scene, self.listen.as_mut()));
        let listener = self.panel.why.listener(eye);
        if let Some(listen) = self.listen.as_mut().filter(|_| is_usable_point(listener)) {
            listen.play(&mut model.core, listener, head);
        }
        if self.panel.why.is_shown() {
            self.panel.why.show(&mut model.core, listener);
        } else {
            self.panel.why.hide_views();
        }
    }
}

impl Drop for Tools {
    fn drop(&mut self) {
        self.plugin.remove_node_3d_gizmo_plugin(&self.gizmos);
        self.plugin.remove_inspector_plugin(&self.inspector);
        self.plugin.remove_inspector_plugin(&self.player_inspector);
        self.plugin.remove_control_from_container(TOOLBAR, &self.toolbar.root);
        self.plugin.remove_control_from_bottom_panel(&self.panel.root);
        self.plugin.update_overlays();
        self.toolbar.root.clone().free();
        self.panel.root.clone().free();
    }
}
