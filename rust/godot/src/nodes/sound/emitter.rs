//! Reads a sound's `emitter_shape` and `emitter_path`.

use std::cell::RefCell;

use glam::Mat3A;
use godot::classes::{Path3D, Shape3D};
use godot::prelude::*;
use propagation_core::scene::{EmitterShape, Outline};

use super::PropagatedSound3D;
use crate::convert::{alive, placement, to_vec3};
use crate::solids::convex_shape;

const UNUSABLE_SHAPE: &str = "Emitter Shape has no inside, so the sound is a point. Use a box, sphere, capsule, \
    cylinder or convex shape that has a size.";
const UNUSABLE_PATH: &str = "Emitter Path has no curve with usable points, or its transform is flat or not finite, so \
    the sound is a point. Draw the curve, or clear Emitter Path.";
/// The method that forgets the outline.
const ON_CHANGE: &str = "_reread_emitter";
/// A path's points are converted again when its scale has changed by this much.
const SCALE_TOLERANCE: f32 = 1e-4;

/// The last outline that was read, with the scale that it was read at. It is `None` inside if it was not usable.
#[derive(Default)]
pub(super) struct OutlineCache(RefCell<Option<(Mat3A, Option<EmitterShape>)>>);

impl OutlineCache {
    pub fn clear(&self) {
        self.0.take();
    }

    fn get(&self, scale: Mat3A, read: impl FnOnce() -> Option<Outline>) -> Option<EmitterShape> {
        let mut cached = self.0.borrow_mut();
        cached.take_if(|(before, _)| !before.abs_diff_eq(scale, SCALE_TOLERANCE));
        cached.get_or_insert_with(|| (scale, read().and_then(EmitterShape::new))).1.clone()
    }
}

impl PropagatedSound3D {
    /// The path that it runs along, while that is in the tree.
    pub fn path_in_tree(&self) -> Option<Gd<Path3D>> {
        alive::<Path3D>(self.path).filter(|path| path.is_inside_tree())
    }

    /// What it runs along or fills, which is `None` for a point. The error is a warning for the user.
    pub fn emitter(&self) -> Result<Option<EmitterShape>, &'static str> {
        if let Some(path) = self.path_in_tree() {
            let transform = Some(placement(&path)).filter(|it| it.is_finite() && it.matrix3.determinant().is_normal());
            let transform = transform.ok_or(UNUSABLE_PATH)?;
            let (_, rotation, origin) = transform.to_scale_rotation_translation();
            // What is left once the rotation is taken out, which may be a shear as well as a scale.
            let scale = Mat3A::from_quat(rotation.normalize().inverse()) * transform.matrix3;
            let shape = self.outline.get(scale, || {
                let points = path.get_curve()?.tessellate();
                Some(Outline::Line(points.as_slice().iter().map(|&point| scale * to_vec3(point)).collect()))
            });
            return shape.and_then(|shape| shape.placed(rotation, origin)).map(Some).ok_or(UNUSABLE_PATH);
        }
        let Some(resource) = &self.emitter_shape else { return Ok(None) };
        // No path has a scale of zero, so that marks the cached outline as the shape's.
        let shape = self.outline.get(Mat3A::ZERO, || convex_shape(resource.clone()).map(Outline::Solid));
        let (shape, transform) = (shape.ok_or(UNUSABLE_SHAPE)?, placement(&self.base()));
        let rigid = transform.matrix3.determinant().is_normal().then(|| transform.to_scale_rotation_translation());
        Ok(rigid.and_then(|(_, rotation, origin)| shape.placed(rotation, origin)))
    }

    pub(super) fn replace_emitter_shape(&mut self, shape: Option<Gd<Shape3D>>) {
        let before = std::mem::replace(&mut self.emitter_shape, shape.clone());
        self.follow_instead(before.map(Gd::upcast), shape.map(Gd::upcast), &["changed"]);
    }

    pub(super) fn replace_emitter_path(&mut self, path: Option<Gd<Path3D>>) {
        let before = alive(std::mem::replace(&mut self.path, path.as_ref().map(Gd::instance_id)));
        self.follow_instead(before, path.map(Gd::upcast), &["curve_changed", "tree_entered", "tree_exiting"]);
    }

    /// Moves the connections that keep the outline up to date from one object to another.
    fn follow_instead(&mut self, mut before: Option<Gd<Object>>, mut now: Option<Gd<Object>>, signals: &[&str]) {
        let on_change = self.base().callable(ON_CHANGE);
        for &signal in signals {
            if let Some(before) = before.as_mut().filter(|before| before.is_connected(signal, &on_change)) {
                before.disconnect(signal, &on_change);
            }
            // It may be connected already, since a hot reload sets the property again and keeps its connections.
            if let Some(now) = now.as_mut().filter(|now| !now.is_connected(signal, &on_change)) {
                now.connect(signal, &on_change);
            }
        }
        self._reread_emitter();
    }
}
