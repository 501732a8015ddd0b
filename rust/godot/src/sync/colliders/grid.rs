//! Reads a `GridMap` in chunks, each of which is one section of its body.
//!
//! A `GridMap` reports no change, and can only list all of its cells at once. So a large one is listed when it is new
//! or its settings change. After that its chunks are polled: where a ray disagrees with the copy, round the listener,
//! beside a chunk that has changed, and the rest in rotation.

use glam::{IVec3, Vec3};
use godot::classes::GridMap;
use godot::prelude::*;
use propagation_core::scene::{Body, Material, SectionId};
use rustc_hash::FxHashSet;

use crate::convert::{placement, to_vector3};
use crate::resources::PropagationMaterial;
use crate::solids::{GridCells, GridItems, ShapeCache};

const CHUNK_CELLS: i32 = 8;
/// A grid with no more cells than this is quick to list.
const MOST_LISTED_CELLS: usize = 4096;

/// Everything besides its cells that a grid's parts depend on.
#[derive(PartialEq)]
struct GridSettings {
    library: Option<InstanceId>,
    cell_size: Vector3,
    cell_scale: f32,
    /// Where the cell at the origin is, which shows how cells are centred.
    offset: Vector3,
    material: Material,
    is_on_mask: bool,
}

/// The cells that a grid had, which are sorted into chunks a portion at a time.
pub(super) struct Listing {
    cells: GridCells,
    taken: usize,
}

impl Listing {
    /// The chunks of the next portion. There are none once it has ended.
    pub fn next_chunks(&mut self) -> FxHashSet<SectionId> {
        let portion = self.cells.places(self.taken..self.taken + MOST_LISTED_CELLS);
        self.taken += MOST_LISTED_CELLS;
        portion.map(chunk_of).collect()
    }
}

pub(super) struct Grid {
    node: Gd<GridMap>,
    settings: Option<GridSettings>,
    items: GridItems,
    /// The hash of its cells, unless it is large, and their number when they were last listed.
    listed: (u32, usize),
}

impl Grid {
    pub fn of(node: &Gd<Node3D>) -> Option<Box<Self>> {
        let node = node.clone().try_cast().ok()?;
        Some(Box::new(Self { node, settings: None, items: GridItems::colliders(), listed: (0, 0) }))
    }

    /// Whether it is too large to list in search of a change.
    pub fn is_large(&self) -> bool {
        self.listed.1 > MOST_LISTED_CELLS
    }

    /// Its cells, if all must be read again.
    pub fn list_if_changed(&mut self, mask: u32) -> Option<Listing> {
        let settings = Some(GridSettings {
            library: self.node.get_mesh_library().map(|library| library.instance_id()),
            cell_size: self.node.get_cell_size(),
            cell_scale: self.node.get_cell_scale(),
            offset: self.node.map_to_local(Vector3i::ZERO),
            material: PropagationMaterial::of(self.node.clone().upcast()),
            is_on_mask: self.node.get_collision_layer() & mask != 0,
        });
        let has_same_settings = std::mem::replace(&mut self.settings, settings) == self.settings;
        if has_same_settings && self.is_large() {
            return None;
        }
        let cells = GridCells::of(&self.node);
        let listed = (if cells.count() > MOST_LISTED_CELLS { 0 } else { cells.hash() }, cells.count());
        if std::mem::replace(&mut self.listed, listed) == listed && has_same_settings {
            return None;
        }
        self.items = GridItems::colliders();
        Some(Listing { cells, taken: 0 })
    }

    pub fn read(&mut self, SectionId(chunk): SectionId, shape_cache: &mut ShapeCache) -> Body {
        let Some(settings) = self.settings.as_ref().filter(|settings| settings.is_on_mask) else {
            return Body::default();
        };
        let cells = cube(IVec3::from(chunk) * CHUNK_CELLS, CHUNK_CELLS);
        Body { parts: self.items.parts_of(&self.node, cells, settings.material, shape_cache), ..Body::default() }
    }

    /// The chunk that a point in the world is in.
    pub fn chunk_at(&self, point: Vec3) -> SectionId {
        let local = placement(&self.node).inverse().transform_point3(point);
        chunk_of(self.node.local_to_map(to_vector3(local)).to_array().into())
    }
}

fn chunk_of(cell: IVec3) -> SectionId {
    SectionId(
        cell.clamp(IVec3::splat(i16::MIN.into()), IVec3::splat(i16::MAX.into()))
            .map(|place| place.div_euclid(CHUNK_CELLS))
            .into(),
    )
}

fn cube(corner: IVec3, side: i32) -> impl Iterator<Item = IVec3> + Clone {
    (0..side.pow(3)).map(move |index| corner + IVec3::new(index % side, index / side % side, index / (side * side)))
}

/// A chunk and the 26 that touch it.
pub(super) fn around(SectionId(chunk): SectionId) -> impl Iterator<Item = SectionId> + Clone {
    cube(IVec3::from(chunk) - 1, 3).map(|chunk| SectionId(chunk.into()))
}
