//! A collider, as the host describes it.

use std::sync::Arc;

use glam::Affine3A;

use crate::geometry::CollisionShape;
use crate::scene::material::Material;

/// One shape of a [`Body`].
#[derive(Clone)]
pub struct Part {
    /// Its shape.
    pub shape: Arc<CollisionShape>,
    /// From its space to the body's.
    pub transform: Affine3A,
    /// What it is made of.
    pub material: Material,
}

impl PartialEq for Part {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shape, &other.shape) && (self.transform, self.material) == (other.transform, other.material)
    }
}

/// The host's id for one of the sections that it describes a large body in. A small body needs only one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId(pub [i32; 3]);

/// A collider, or one section of it.
#[derive(Clone, Default, PartialEq)]
pub struct Body {
    /// Its shapes.
    pub parts: Vec<Part>,
    /// How it moves.
    pub kind: BodyKind,
}

/// How a [`Body`] moves.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BodyKind {
    /// It is not meant to move.
    #[default]
    Static,
    /// It is moved by physics or by animation.
    Moving,
    /// It is a character body.
    Character,
}
