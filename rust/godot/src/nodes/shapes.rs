//! Reads an area's collision children as the core's shapes.

use glam::{Affine3A, Vec2};
use godot::classes::{
    BoxShape3D, CapsuleShape3D, CollisionPolygon3D, CollisionShape3D, ConvexPolygonShape3D, CylinderShape3D, Shape3D,
    SphereShape3D,
};
use godot::prelude::*;
use propagation_core::geometry::Shape;

use crate::convert::{to_affine, to_vec3};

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

/// `None` for a shape that has no inside.
pub fn convex_shape(shape: Gd<Shape3D>) -> Option<Shape> {
    match_class! { shape,
        shape @ BoxShape3D => Some(Shape::Box { size: to_vec3(shape.get_size()) }),
        shape @ SphereShape3D => Some(Shape::Sphere { radius: shape.get_radius() }),
        shape @ CylinderShape3D => Some(Shape::Cylinder { radius: shape.get_radius(), height: shape.get_height() }),
        shape @ CapsuleShape3D => Some(Shape::Capsule { radius: shape.get_radius(), height: shape.get_height() }),
        shape @ ConvexPolygonShape3D => {
            Some(Shape::Convex { points: shape.get_points().as_slice().iter().copied().map(to_vec3).collect() })
        },
        _ => None,
    }
}
