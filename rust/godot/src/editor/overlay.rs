//! Names and paths, drawn flat over the viewport so that they are sharp at any distance.

use glam::Vec3;
use godot::classes::{Camera3D, Control, EditorInterface, Font};
use godot::prelude::*;
use propagation_core::solver::DrawnPath;

use super::appearance::{self, ColoredText, WARNING_COLOR};
use super::{scaled, selected_nodes};
use crate::convert::{alive, to_vector3};

const VIEWPORTS: i32 = 4;
/// Beyond this many, only the nearest nodes get a label.
const MOST_LABELS: usize = 40;
const PATH_COLOR: Color = Color::from_rgb(0.2, 1.0, 0.72);
const SHADOW: Color = Color::from_rgba(0.0, 0.0, 0.0, 0.85);

#[derive(Clone, PartialEq)]
struct NameLabel {
    anchor: Vector3,
    words: Vec<ColoredText>,
}

/// The overlay is redrawn whenever any of these fields changes.
#[derive(Default, PartialEq)]
pub(super) struct Overlay {
    cameras: Vec<Transform3D>,
    labels: Vec<NameLabel>,
    paths: Vec<DrawnPath>,
}

pub(super) fn cameras() -> impl Iterator<Item = Gd<Camera3D>> {
    (0..VIEWPORTS)
        .filter_map(|index| EditorInterface::singleton().get_editor_viewport_3d_ex().idx(index).done()?.get_camera_3d())
}

impl Overlay {
    /// `ends` are the places and names of the listener and the source.
    pub fn of(shows_names: bool, paths: &[DrawnPath], ends: Vec<(Vec3, String)>) -> Self {
        let cameras: Vec<_> = cameras().map(|camera| camera.get_global_transform()).collect();
        let ends = ends.into_iter().map(|(at, name)| NameLabel {
            anchor: to_vector3(at),
            words: vec![ColoredText { text: name, color: PATH_COLOR }],
        });
        let names = cameras.first().filter(|_| shows_names).map(|camera| labels_near(camera.origin));
        Self { cameras, labels: ends.chain(names.into_iter().flatten()).collect(), paths: paths.to_vec() }
    }

    pub fn draw(&self, mut canvas: Gd<Control>) {
        let shows = |camera: &Gd<Camera3D>| canvas.get_parent().is_some_and(|frame| frame.is_ancestor_of(camera));
        let Some((camera, font)) = cameras().find(shows).zip(canvas.get_theme_default_font()) else { return };
        let Some(shrunk) = camera.get_viewport().map(|viewport| viewport.get_visible_rect().size) else { return };
        let zoom = canvas.get_size() / shrunk;
        let project =
            |point: Vector3| (!camera.is_position_behind(point)).then(|| camera.unproject_position(point) * zoom);
        for (index, path) in self.paths.iter().enumerate().rev() {
            let (width, color) = if index == 0 { (4.0, PATH_COLOR) } else { (2.0, PATH_COLOR.with_alpha(0.6)) };
            let legs = path.points.windows(2).filter_map(|leg| in_front_of(&camera, [leg[0], leg[1]].map(to_vector3)));
            let ends: PackedVector2Array =
                legs.filter_map(|[a, b]| Some([project(a)?, project(b)?])).flatten().collect();
            for (width, color) in [(width + 3.0, SHADOW), (width, color)].into_iter().filter(|_| !ends.is_empty()) {
                canvas.draw_multiline_ex(&ends, color).width(scaled(width)).antialiased(true).done();
                for corner in path.points.iter().filter_map(|&point| project(to_vector3(point))) {
                    canvas.draw_circle_ex(corner, scaled(width / 2.0 + 2.5), color).antialiased(true).done();
                }
            }
        }
        let mut taken = Vec::new();
        for label in &self.labels {
            if let Some(at) = project(label.anchor).filter(|at| at.is_finite()) {
                label.draw(&mut canvas, &font, at + Vector2::UP * scaled(14.0), &mut taken);
            }
        }
    }
}

/// Labels every room, and any node that is selected or has a warning. The latter come first, and then the nearest
/// rooms.
fn labels_near(eye: Vector3) -> Vec<NameLabel> {
    let (appearances, selected) = (appearance::all(), selected_nodes().iter().map(Gd::instance_id).collect::<Vec<_>>());
    let mut named: Vec<_> = (appearances.iter())
        .filter_map(|(&id, appearance)| {
            let (anchor, stands_out) =
                (to_vector3(appearance.anchor?), !appearance.warnings.is_empty() || selected.contains(&id));
            let rank = if stands_out { 0.0 } else { anchor.distance_to(eye) };
            (stands_out || appearance.is_room).then_some((rank, anchor, id, appearance))
        })
        .collect();
    named.sort_by(|a, b| a.0.total_cmp(&b.0));
    named.truncate(MOST_LABELS);
    let is_shown = |id: InstanceId| alive::<Node3D>(Some(id)).is_some_and(|node| node.is_visible_in_tree());
    let labels = named.into_iter().filter(|&(.., id, _)| is_shown(id)).map(|(_, anchor, _, appearance)| {
        let mut words = appearance.zones.clone();
        if words.len() == 2 {
            let color = if appearance.warnings.is_empty() { Color::WHITE } else { WARNING_COLOR };
            words.insert(1, ColoredText { text: " | ".to_owned(), color });
        }
        NameLabel { anchor, words }
    });
    labels.collect()
}

/// Clips a line to the part that is in front of the camera.
fn in_front_of(camera: &Gd<Camera3D>, ends: [Vector3; 2]) -> Option<[Vector3; 2]> {
    let eye = camera.get_global_transform();
    let [a, b] = ends.map(|end| (eye.origin - end).dot(eye.basis.col_c()) - 2.0 * camera.get_near());
    let cut = || ends[0].lerp(ends[1], a / (a - b));
    (a > 0.0 || b > 0.0).then(|| [if a > 0.0 { ends[0] } else { cut() }, if b > 0.0 { ends[1] } else { cut() }])
}

impl NameLabel {
    /// Draws the label and adds its area to `taken`, unless it would overlap an area already there.
    fn draw(&self, canvas: &mut Gd<Control>, font: &Gd<Font>, middle: Vector2, taken: &mut Vec<Rect2>) {
        let size = scaled(15.0) as i32;
        let width_of = |text: &str| font.get_string_size_ex(text).font_size(size).done().x;
        let mut pen = middle + Vector2::LEFT * self.words.iter().map(|word| width_of(&word.text)).sum::<f32>() / 2.0;
        let area = Rect2::new(pen, Vector2::new(2.0 * (middle.x - pen.x), size as f32));
        if taken.iter().any(|other| other.intersects(area)) {
            return;
        }
        taken.push(area);
        for ColoredText { text, color } in &self.words {
            canvas.draw_string_outline_ex(font, pen, text).font_size(size).size(size / 2).modulate(SHADOW).done();
            canvas.draw_string_ex(font, pen, text).font_size(size).modulate(*color).done();
            pen.x += width_of(text);
        }
    }
}
