//! Reads a node that has colliders as one of the core's bodies.

use godot::classes::collision_object_3d::DisableMode;
use godot::classes::node::ProcessMode;
use godot::classes::{
    AnimatableBody3D, CharacterBody3D, CollisionPolygon3D, CollisionShape3D, CsgShape3D, GridMap, PhysicalBone3D,
    PhysicsBody3D, RigidBody3D,
};
use godot::prelude::*;
use propagation_core::scene::{Body, BodyKind, SectionId};

use crate::resources::PropagationMaterial;
use crate::solids::{ShapeCache, parts_of_owners};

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

/// The most shape nodes of a physics body that are read at a time.
const OWNERS_PER_SECTION: usize = 32;

/// The sections of a node that is not a `GridMap`. There is always one, even if it is empty.
pub(super) fn sections_of(node: &Gd<Node3D>) -> impl Iterator<Item = SectionId> + use<> {
    let owners = node.clone().try_cast::<PhysicsBody3D>().map_or(0, |body| body.get_shape_owners().len());
    (0..owners.div_ceil(OWNERS_PER_SECTION).max(1)).map(|number| SectionId([number as i32, 0, 0]))
}

/// Reads one of those sections. It has no parts while the node is on none of the layers in `mask`.
pub(super) fn read(node: &Gd<Node3D>, section: SectionId, mask: u32, shape_cache: &mut ShapeCache) -> Body {
    let material = || PropagationMaterial::of(node.clone().upcast());
    let parts = match_class! { node.clone(),
        body @ PhysicsBody3D => {
            let counts = body.get_collision_layer() & mask != 0 && !is_out_of_space(&body);
            let all = body.get_shape_owners();
            let owners = all.as_slice().chunks(OWNERS_PER_SECTION).nth(section.0[0] as usize).filter(|_| counts);
            owners.map(|owners| parts_of_owners(&body, owners, material(), shape_cache, |_| true))
        },
        mut csg @ CsgShape3D => {
            let counts = csg.is_root_shape() && csg.is_using_collision() && csg.get_collision_layer() & mask != 0;
            let converted = counts.then(|| shape_cache.of_csg(&mut csg)).flatten();
            converted.map(|placed| vec![placed.into_part(material())])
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
