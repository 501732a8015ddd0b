//! Reads an area's collision children as the core's shapes.

use glam::{Affine3A, Vec2};
use godot::classes::{CollisionPolygon3D, CollisionShape3D};
use godot::prelude::*;
use propagation_core::geometry::Shape;

use crate::convert::to_affine;
use crate::solids::convex_shape;

/// Each enabled shape child, with its transform. The shape is `None` if it is of a kind that has no inside.
pub fn shapes_of(area: &Node) -> Vec<(Option<Shape>, Affine3A)> {
    let shape_of = |child: Gd<Node>| {
        match_class! { child,
            child @ CollisionShape3D => {
                let shape = child.get_shape().filter(|_| !child.is_disabled())?;
                Some((convex_shape(shape), to_affine(child.get_transform())))
            },
            child @ CollisionPolygon3D => {
                let outline = child.get_polygon().as_slice().iter().map(|corner| Vec2::new(corner.x, corner.y)).collect();
                let prism = Shape::Prism { outline, depth: child.get_depth() };
                (!child.is_disabled()).then(|| (Some(prism), to_affine(child.get_transform())))
            },
            _ => None,
        }
    };
    area.get_children().iter_shared().filter_map(shape_of).collect()
}
