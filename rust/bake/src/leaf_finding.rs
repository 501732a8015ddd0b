//! Finds the door leaves and window panes among a level's static objects, so that they are not baked as walls.
//!
//! A leaf plugs a hole in a wall, and is thinner than that wall or can move. Rays along the leaf's normal measure the
//! wall beside each of its four edges.

use glam::{Vec2, Vec3};

use crate::level::{Face, LooseObject};
use crate::progress::Stage;
use crate::slab::Slab;
use crate::surfaces::Surfaces;

/// The wall is measured this far past an edge. Past the sides it is also measured further out, since a thin wall
/// between two pillars is no leaf.
const NEAR_METERS: f32 = 0.1;
const FAR_METERS: f32 = 0.5;
/// Rays start this far in front of the leaf. The nearest start that is in the air is used.
const STANDOFF_METERS: [f32; 3] = [0.3, 0.6, 1.2];
/// A wall must be this much thicker than a leaf that has no sign of moving.
const THICKER_METERS: f32 = 0.015;
/// The largest width and height at which a script is enough to make an object a leaf.
const SCRIPTED_LEAF_METERS: Vec2 = Vec2::new(2.6, 3.0);
/// The largest width and height of a door that stands open, and the thickness below which it cannot be a wall.
const OPEN_LEAF_METERS: Vec3 = Vec3::new(1.6, 3.0, 0.09);
/// A pane that is framed only above and below is at most this high. Otherwise it is a wall under a beam.
const HIGHEST_PANE_METERS: f32 = 2.2;
/// The share of a leaf that must have no wall behind it.
const LEAST_SHARE: f32 = 0.5;

/// An object that is, or may be, a leaf.
pub(crate) struct Leaf {
    /// Its index among the level's loose objects.
    pub object: usize,
    /// Whether it is left out of the bake. An open door with no sign of moving is not.
    pub is_left_out: bool,
    pub slab: Slab,
}

pub(crate) fn find(surfaces: &Surfaces, objects: &[LooseObject], stage: Stage) -> Option<Vec<Leaf>> {
    let slab_of = |object: &LooseObject| {
        Slab::around(&surfaces.of_parts(&object.parts).iter().map(|face| face.corners).collect::<Vec<_>>())
    };
    let slabs: Vec<_> = objects.iter().map(slab_of).collect();
    let judge = |index: usize| {
        let probe = Probe {
            surfaces,
            objects,
            slabs: &slabs,
            object: &objects[index],
            slab: slabs[index]?,
            ignores_likes: false,
        };
        Some(Leaf { object: index, is_left_out: probe.judge()?, slab: probe.slab })
    };
    let mut leaves = Vec::new();
    for index in 0..objects.len() {
        stage.report(index, objects.len())?;
        leaves.extend(judge(index));
    }
    Some(leaves)
}

/// What lies beside one edge of an object.
#[derive(Clone, Copy, PartialEq)]
enum Beside {
    /// A wall in the object's plane, whose faces are at these depths.
    Wall([f32; 2]),
    Air,
    /// Something else, such as a floor or a wall at right angles.
    Other,
}

struct Probe<'a> {
    surfaces: &'a Surfaces,
    objects: &'a [LooseObject],
    slabs: &'a [Option<Slab>],
    object: &'a LooseObject,
    slab: Slab,
    /// Whether rays pass through the objects of the same size, which are the other tiles of a modular wall.
    ignores_likes: bool,
}

impl Probe<'_> {
    /// `None` if the object is no leaf, and otherwise whether to leave it out.
    fn judge(&self) -> Option<bool> {
        let (thickness, size) = (self.thickness()?, self.slab.size.truncate());
        // A script on a floor tile or a ramp says nothing about doors.
        let can_move = self.object.can_move && self.slab.place.z_axis.y.abs() < 0.1;
        let is_scripted_leaf = can_move && size.cmple(SCRIPTED_LEAF_METERS).all();
        let is_thick = |[back, front]: [f32; 2]| front - back > thickness + THICKER_METERS;
        let edges = [Vec2::NEG_X, Vec2::X, Vec2::NEG_Y, Vec2::Y];
        let near = edges.map(|edge| self.beside(edge, NEAR_METERS));
        let walls = near.map(|beside| if let Beside::Wall(depths) = beside { Some(depths) } else { None });
        let [left, right, below, above] = std::array::from_fn(|edge| {
            let is_pillar = || matches!(self.beside(edges[edge], FAR_METERS), Beside::Wall(wall) if !is_thick(wall));
            walls[edge].is_some_and(|wall| is_thick(wall) && (edge >= 2 || !is_pillar()))
        });
        let frames = [left, right, below, above].into_iter().filter(|&is_frame| is_frame).count();
        // A floor tile that is thinner than two of its neighbours is no hatch. A pitched pane is left as it is, since
        // it does not lie in the opening that is under it.
        let is_framed = match self.slab.place.z_axis.y.abs() {
            ..0.1 => frames >= 2 && (left || right || size.y <= HIGHEST_PANE_METERS),
            0.99.. => frames == 4,
            _ => self.object.can_move && frames >= 2,
        };
        let is_under_lintel = || {
            let apart = Probe { ignores_likes: true, ..*self };
            let is_wall = |edge: usize| matches!(apart.beside(edges[edge], NEAR_METERS), Beside::Wall(_));
            is_wall(3) && (is_wall(0) || is_wall(1))
        };
        let depths = walls.into_iter().flatten().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        if (is_framed || (is_scripted_leaf && is_under_lintel())) && depths.is_some_and(|it| self.is_over_hole(it)) {
            return Some(true);
        }
        let is_door_sized = size.cmple(OPEN_LEAF_METERS.truncate()).all();
        let continues_wall = walls.iter().flatten().any(|&[back, front]| back.max(-front) < 0.02 - thickness / 2.0);
        let stands_open = is_door_sized && near[..2].contains(&Beside::Air) && !continues_wall;
        let shuts_passage = is_door_sized && near[..2] == [Beside::Other; 2];
        let is_in_pocket = is_scripted_leaf && depths.is_some_and(|depths| !self.is_over_hole(depths));
        match can_move {
            true if stands_open || shuts_passage => Some(true),
            true => is_in_pocket.then_some(false),
            false => (stands_open && thickness <= OPEN_LEAF_METERS.z).then_some(false),
        }
    }

    /// Points spread over the object's rectangle.
    fn spread(&self) -> impl Iterator<Item = Vec2> {
        (0..16).map(|index| (Vec2::new((index % 4) as f32, (index / 4) as f32) - 1.5) / 5.0 * self.slab.size.truncate())
    }

    /// The object's median thickness, which leaves out its handles. `None` if it has a hole, as a frame does.
    fn thickness(&self) -> Option<f32> {
        let reach = self.slab.size.z / 2.0 + 0.01;
        let is_own = |face: &Face| self.object.parts.contains(&(face.part as usize));
        let at = |point: Vec2| {
            let depth = |side: f32| self.cast(point.extend(side * reach), Vec3::Z * -side * 2.0 * reach, is_own);
            Some(2.0 * reach - depth(-1.0)? - depth(1.0)?)
        };
        let mut thicknesses: Vec<_> = self.spread().filter_map(at).collect();
        thicknesses.sort_by(f32::total_cmp);
        (thicknesses.len() == self.spread().count()).then(|| thicknesses[thicknesses.len() / 2])
    }

    /// Whether little but the object itself stands between the two faces of its wall.
    fn is_over_hole(&self, [back, front]: [f32; 2]) -> bool {
        let through = Vec3::Z * (front - back + 0.02);
        let is_clear = |point: &Vec2| self.cast_at_others(point.extend(back - 0.01), through).is_none();
        self.spread().filter(is_clear).count() as f32 >= LEAST_SHARE * self.spread().count() as f32
    }

    /// What lies `meters` past an edge. Three places are tried, since furniture may stand at one.
    fn beside(&self, edge: Vec2, meters: f32) -> Beside {
        let size = self.slab.size.truncate();
        let found = [0.0, -0.3, 0.3].map(|along| {
            let inner = (edge * 0.35 + edge.perp() * along) * size;
            let outer = (edge * 0.5 + edge.perp() * along) * size + edge * meters;
            match [-1.0, 1.0].map(|side| self.surface_depth([inner, outer], side)) {
                [Some(Some(back)), Some(Some(front))] if back <= front + 0.001 => Beside::Wall([back, front]),
                [Some(None), Some(None)] => Beside::Air,
                _ => Beside::Other,
            }
        });
        let wall = found.into_iter().find(|beside| matches!(beside, Beside::Wall(_)));
        wall.unwrap_or(if found.contains(&Beside::Air) { Beside::Air } else { Beside::Other })
    }

    /// Steps from in front of `inner` to in front of `outer`, and looks back at the object's plane. Returns `None` if
    /// something is in the way of that step, and otherwise the depth of the surface that is seen, if there is one.
    fn surface_depth(&self, [inner, outer]: [Vec2; 2], side: f32) -> Option<Option<f32>> {
        let is_in_air =
            |&standoff: &f32| self.cast_at_others(inner.extend(side * standoff), (outer - inner).extend(0.0)).is_none();
        let standoff = STANDOFF_METERS.into_iter().find(is_in_air)?;
        let distance = self.cast_at_others(outer.extend(side * standoff), Vec3::Z * -side * (standoff + 0.3));
        Some(distance.map(|distance| side * (standoff - distance)))
    }

    fn cast_at_others(&self, from: Vec3, displacement: Vec3) -> Option<f32> {
        self.cast(from, displacement, |face| {
            let part = face.part as usize;
            let object = self.objects.partition_point(|object| object.parts.end <= part);
            let is_loose = self.objects.get(object).is_some_and(|object| object.parts.contains(&part));
            let is_ignored =
                |slab: Slab| slab.is_twin_of(&self.slab) || (self.ignores_likes && slab.is_like(&self.slab));
            !(is_loose && self.slabs[object].is_some_and(is_ignored))
        })
    }

    /// Casts a ray in the slab's space, and returns the distance to the first face that counts.
    fn cast(&self, from: Vec3, displacement: Vec3, counts: impl Fn(&Face) -> bool) -> Option<f32> {
        let (direction, limit) = self.slab.place.transform_vector3(displacement).normalize_and_length();
        self.surfaces.cast_at(self.slab.place.transform_point3(from), direction, limit, counts)
    }
}
