//! Reads a node that has colliders as one of the core's bodies.

use std::hash::BuildHasher;

use godot::classes::collision_object_3d::DisableMode;
use godot::classes::node::ProcessMode;
use godot::classes::{
    AnimatableBody3D, CharacterBody3D, CollisionPolygon3D, CollisionShape3D, CsgShape3D, GridMap, PhysicalBone3D,
    PhysicsBody3D, RigidBody3D,
};
use godot::prelude::*;
use propagation_core::scene::{Body, BodyKind};
use rustc_hash::FxBuildHasher;

use crate::resources::PropagationMaterial;
use crate::solids::{ShapeCache, parts_of_body, parts_of_grid};

/// The body whose colliders change when this node enters or leaves the tree.
pub(super) fn owner_of(node: Gd<Node3D>) -> Option<Gd<Node>> {
    let parent = |node: &Gd<Node>| node.get_parent();
    match_class! { node,
        body @ PhysicsBody3D => Some(body.upcast()),
        shape @ CollisionShape3D => shape.get_parent().filter(|parent| parent.is_class("PhysicsBody3D")),
        shape @ CollisionPolygon3D => shape.get_parent().filter(|parent| parent.is_class("PhysicsBody3D")),
        csg @ CsgShape3D => {
            std::iter::successors(Some(csg.upcast()), parent).take_while(|node| node.is_class("CSGShape3D")).last()
        },
        grid @ GridMap => Some(grid.upcast()),
        _ => None,
    }
}

/// Reads a body. It has no parts while it is on none of the layers in `mask`.
pub(super) fn read(node: &Gd<Node3D>, mask: u32, shape_cache: &mut ShapeCache) -> Body {
    let material = || PropagationMaterial::of(node.clone().upcast());
    let parts = match_class! { node.clone(),
        body @ PhysicsBody3D => {
            let counts = body.get_collision_layer() & mask != 0 && !is_out_of_space(&body);
            counts.then(|| parts_of_body(&body, material(), shape_cache, |_| true))
        },
        mut csg @ CsgShape3D => {
            let counts = csg.is_root_shape() && csg.is_using_collision() && csg.get_collision_layer() & mask != 0;
            let converted = counts.then(|| shape_cache.of_csg(&mut csg)).flatten();
            converted.map(|placed| vec![placed.into_part(material())])
        },
        grid @ GridMap => {
            let counts = grid.get_collision_layer() & mask != 0;
            counts.then(|| parts_of_grid(&grid, material(), shape_cache))
        },
        _ => None,
    };
    let kind = match_class! { node.clone(),
        _ @ CharacterBody3D => BodyKind::Character,
        _ @ PhysicalBone3D => BodyKind::Character,
        _ @ AnimatableBody3D => BodyKind::Moving,
        _ @ RigidBody3D => BodyKind::Moving,
        _ => BodyKind::Static,
    };
    Body { parts: parts.unwrap_or_default(), kind }
}

fn is_out_of_space(body: &Gd<PhysicsBody3D>) -> bool {
    let lineage = std::iter::successors(Some(body.clone().upcast::<Node>()), |node| node.get_parent());
    let mut modes = lineage.map(|node| node.get_process_mode());
    !body.can_process()
        && body.get_disable_mode() == DisableMode::REMOVE
        && modes.find(|&mode| mode != ProcessMode::INHERIT) == Some(ProcessMode::DISABLED)
}

/// A hash of a GridMap's cells and settings, which is far quicker to get than its parts. `None` for any other node.
pub(super) fn grid_fingerprint(node: &Gd<Node3D>) -> Option<u64> {
    let grid = node.clone().try_cast::<GridMap>().ok()?;
    let library = grid.get_mesh_library().map(|library| library.instance_id());
    let material = format!("{:?}", PropagationMaterial::of(node.clone().upcast()));
    let [cells, cell_size] = [grid.get("data"), grid.get_cell_size().to_variant()].map(|value| value.hash_u32());
    Some(FxBuildHasher.hash_one((cells, cell_size, grid.get_collision_layer(), library, material)))
}
