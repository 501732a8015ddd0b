//! Turns a plan into zones and portals, and keeps those of the last bake that are still in it.

use std::collections::BTreeSet;

use glam::Affine3A;
use godot::classes::{BoxShape3D, CollisionShape3D, ConvexPolygonShape3D, Shape3D};
use godot::obj::NewAlloc;
use godot::prelude::*;
use propagation_bake::{Opening, Plan, Room, Shelter, matching};
use propagation_core::geometry::{Region, Shape};
use propagation_core::scene::{Material, Zone};

use super::checksum::{self, Checksum, is_baked};
use super::doors::DoorFitter;
use super::edits::Edits;
use super::geometry::Geometry;
use super::walls;
use crate::changes;
use crate::convert::{alive, placement, to_affine, to_transform, to_vector3};
use crate::nodes::{AudioPortal3D, AudioZone3D, all_in};
use crate::pace::Pace;
use crate::resources::PropagationMaterial;

/// The metadata key that marks a zone which was baked for a shelter or a courtyard, and not for a room.
const BAKED_SHELTER: &str = "_baked_shelter";
const SHELTER_FADE_METERS: f64 = 1.0;

/// How many zones and portals a baker has after a bake.
pub(super) struct BakeCounts {
    pub rooms: usize,
    pub portals: usize,
}

/// Applies a plan, as one step that the editor can undo. The baker must be in the tree whenever this runs.
pub(super) async fn place(
    baker: Gd<Node3D>,
    plan: Plan,
    geometry: Geometry,
    to_baker: Affine3A,
    pace: Pace,
) -> BakeCounts {
    let _placing = changes::Placing::begin(baker.instance_id());
    let parent = baker.clone().upcast::<Node>();
    let names = parent.get_children().iter_shared().map(|child| child.get_name().to_string()).collect();
    let mut placer = Placer { edits: Edits::begin(&parent), parent, to_baker, pace, names, obsolete: Vec::new() };
    let mut nodes = all_in(&baker.get_tree());
    nodes.retain(|node| node.get_world_3d() == baker.get_world_3d() && !node.is_queued_for_deletion());
    let (zones, rooms) = placer.place_zones(&nodes, &plan.rooms, &geometry).await;
    placer.place_shelters(&nodes, &plan.shelters).await;
    let doors = DoorFitter::of(&geometry, &plan, &placer.pace).await;
    let portals = placer.place_portals(&nodes, &plan.openings, &zones, &doors).await;
    placer.remove_obsolete().await;
    placer.edits.commit();
    geometry.discard();
    BakeCounts { rooms, portals }
}

struct Placer {
    parent: Gd<Node>,
    /// From the bake's space to the baker's.
    to_baker: Affine3A,
    pace: Pace,
    names: BTreeSet<String>,
    /// The last bake's nodes that are not in this one.
    obsolete: Vec<InstanceId>,
    edits: Edits,
}

impl Placer {
    /// From the world's space to the bake's.
    fn to_bake(&self) -> Affine3A {
        (placement(&self.parent.clone().cast::<Node3D>()) * self.to_baker).inverse()
    }

    /// Splits the nodes of one class into those that the last bake made, and all the others.
    fn split_by_origin<T: Inherits<Node3D>>(&self, nodes: &[Gd<Node3D>]) -> (Vec<Gd<T>>, Vec<Gd<T>>) {
        let is_own = |node: &Gd<T>| {
            let node = node.clone().upcast::<Node3D>();
            node.get_parent().as_ref() == Some(&self.parent) && is_baked(&node)
        };
        nodes
            .iter()
            .filter(|node| node.is_instance_valid())
            .filter_map(|node| node.clone().try_cast().ok())
            .partition(is_own)
    }

    /// Returns each room's zone, and how many of those zones the baker made.
    async fn place_zones(
        &mut self,
        nodes: &[Gd<Node3D>],
        rooms: &[Room],
        geometry: &Geometry,
    ) -> (Vec<InstanceId>, usize) {
        let (mut old, mut placed) = self.split_by_origin::<AudioZone3D>(nodes);
        if !old.iter().chain(&placed).any(|zone| zone.bind().outdoors) && !rooms.is_empty() {
            self.add::<AudioZone3D>("Outdoors", false).set("outdoors", &true.to_variant());
        }
        [&mut old, &mut placed].into_iter().for_each(|zones| zones.retain(|zone| !zone.bind().outdoors));
        old.retain(|zone| !zone.has_meta(BAKED_SHELTER));
        placed.retain(|zone| !zone.bind().is_overlay());
        let [old, placed] = [old, placed].map(ids_of);
        let [old_regions, placed_regions] = [self.regions_of(&old).await, self.regions_of(&placed).await];
        let regions = self.pace.map(rooms, Room::region).await;
        let stand_ins = self.pace.map(&regions, |room| matching::stand_in(room, &placed_regions)).await;
        let wanted: Vec<_> =
            regions.iter().zip(&stand_ins).filter(|room| room.1.is_none()).map(|room| room.0).collect();
        let survivors =
            matching::best_pairs(self.pace.map(&wanted, |it| matching::zone_scores(it, &old_regions)).await);
        self.mark_obsolete(&old, &survivors);

        let (mut survivors, mut zones) = (survivors.into_iter(), Vec::new());
        for ((room, region), stand_in) in rooms.iter().zip(&regions).zip(stand_ins) {
            self.pace.rest().await;
            if let Some(zone) = stand_in {
                zones.push(placed[zone]);
                continue;
            }
            let survivor = survivors.next().flatten().and_then(|index| alive::<AudioZone3D>(Some(old[index])));
            let pose = self.to_baker * room.transform;
            // A surviving zone keeps its transform if that is still inside the room, so that the user's nodes under it
            // do not move.
            let is_inside = |pose: &Affine3A| region.contains((self.to_baker.inverse() * *pose).translation.into());
            let kept = survivor.as_ref().map(|zone| to_affine(zone.get_transform())).filter(is_inside).unwrap_or(pose);
            let zone = survivor.unwrap_or_else(|| self.add(if room.is_corridor { "Corridor" } else { "Room" }, true));
            let shapes = room.shapes.iter().map(|(shape, place)| {
                (shape.clone(), if kept == pose { *place } else { kept.inverse() * pose * *place })
            });
            self.reshape(&zone.clone().upcast(), kept, &shapes.collect::<Vec<_>>());
            self.set_material(&zone.clone().upcast(), room, geometry);
            walls::set_transmission(&zone, room, &geometry.solids, &mut self.edits);
            walls::set_layers(&zone, room, &geometry.layers, &mut self.edits);
            // Metadata sends no notification.
            changes::mark(&zone.clone().upcast());
            zones.push(zone.instance_id());
        }
        (zones, wanted.len())
    }

    /// In the bake's space.
    async fn regions_of(&self, zones: &[InstanceId]) -> Vec<Region> {
        let region_of = |&id: &InstanceId| {
            let zone = alive(Some(id)).as_ref().map(AudioZone3D::declare).unwrap_or_default();
            Zone { transform: self.to_bake() * zone.transform, custom: None, ..zone }.region()
        };
        self.pace.map(zones, region_of).await
    }

    /// Gives each shelter an open zone, unless the user has placed a zone there.
    async fn place_shelters(&mut self, nodes: &[Gd<Node3D>], shelters: &[Shelter]) {
        let (mut old, mut placed) = self.split_by_origin::<AudioZone3D>(nodes);
        old.retain(|zone| zone.has_meta(BAKED_SHELTER));
        placed.retain(|zone| !zone.bind().outdoors);
        let [old, placed] = [old, placed].map(ids_of);
        let [old_regions, placed_regions] = [self.regions_of(&old).await, self.regions_of(&placed).await];
        let mut wanted = self.pace.map(shelters, |shelter| (shelter, shelter.region())).await;
        wanted.retain(|(_, region)| matching::stand_in(region, &placed_regions).is_none());
        let survivors =
            matching::best_pairs(self.pace.map(&wanted, |it| matching::zone_scores(&it.1, &old_regions)).await);
        self.mark_obsolete(&old, &survivors);
        for ((shelter, _), survivor) in wanted.iter().zip(survivors) {
            self.pace.rest().await;
            let survivor = survivor.and_then(|index| alive::<AudioZone3D>(Some(old[index])));
            let pose = self.to_baker * shelter.transform;
            // A surviving zone keeps its transform, so that the user's nodes under it do not move.
            let kept = survivor.as_ref().map_or(pose, |zone| to_affine(zone.get_transform()));
            let zone = survivor.unwrap_or_else(|| self.add_shelter(shelter));
            let shift = if kept == pose { Affine3A::IDENTITY } else { kept.inverse() * pose };
            let shapes: Vec<_> = shelter.shapes.iter().map(|(shape, place)| (shape.clone(), shift * *place)).collect();
            self.reshape(&zone.upcast(), kept, &shapes);
        }
    }

    fn add_shelter(&mut self, shelter: &Shelter) -> Gd<AudioZone3D> {
        let mut zone = self.add::<AudioZone3D>(if shelter.is_roofed { "Shelter" } else { "Courtyard" }, true);
        zone.set_meta(BAKED_SHELTER, &true.to_variant());
        zone.set("enclosed", &false.to_variant());
        zone.set("entry_fade_meters", &SHELTER_FADE_METERS.to_variant());
        // Its shapes are rough, so any room that they reach into must win.
        zone.set_priority(-1);
        zone
    }

    async fn place_portals(
        &mut self,
        nodes: &[Gd<Node3D>],
        openings: &[Opening],
        zones: &[InstanceId],
        doors: &DoorFitter<'_>,
    ) -> usize {
        let (old, placed) = self.split_by_origin::<AudioPortal3D>(nodes);
        let [old, placed] = [old, placed].map(ids_of);
        let box_of = |&id: &InstanceId| {
            self.to_bake() * alive(Some(id)).and_then(|it| AudioPortal3D::box_transform(&it)).unwrap_or(Affine3A::NAN)
        };
        let [old_boxes, placed_boxes] = [self.pace.map(&old, box_of).await, self.pace.map(&placed, box_of).await];
        let sides = |opening: &Opening| opening.rooms.map(|room| alive::<AudioZone3D>(room.map(|room| zones[room])));
        let is_wanted = |opening: &Opening| {
            let [back, front] = sides(opening);
            back != front && placed_boxes.iter().all(|portal| matching::distance_within(opening, portal).is_none())
        };
        let wanted = self.pace.map(openings, |opening| is_wanted(opening).then_some(*opening)).await;
        let wanted: Vec<_> = wanted.into_iter().flatten().collect();
        let survivors =
            matching::best_pairs(self.pace.map(&wanted, |it| matching::portal_scores(it, &old_boxes)).await);
        self.mark_obsolete(&old, &survivors);
        for (opening, survivor) in wanted.iter().zip(survivors) {
            self.pace.rest().await;
            let mut names: Vec<_> =
                sides(opening).into_iter().flatten().map(|zone| zone.get_name().to_string()).collect();
            names.sort();
            let name = format!("{:?}_{}", opening.kind, names.join("_"));
            let portal =
                alive(survivor.map(|index| old[index])).unwrap_or_else(|| self.add::<AudioPortal3D>(&name, false));
            let pose = self.to_baker * Affine3A::from_rotation_translation(opening.rotation, opening.center);
            self.reshape(
                &portal.clone().upcast(),
                pose,
                &[(Shape::Box { size: opening.portal_size() }, Affine3A::IDENTITY)],
            );
            self.link(&portal.clone().upcast(), sides(opening));
            doors.fit(&portal, opening, &mut self.edits);
        }
        wanted.len()
    }

    /// Sets a portal's two zones. The outdoor side is left empty, so that the portal can find a room that loads there
    /// later. A portal that the user has linked to a zone of their own is left alone.
    fn link(&mut self, portal: &Gd<Node>, sides: [Option<Gd<AudioZone3D>>; 2]) {
        let fields = ["zone_a", "zone_b"];
        let is_chosen = |zone: Gd<AudioZone3D>| {
            !zone.has_meta(checksum::SHAPE) && zone.is_inside_tree() && !sides.contains(&Some(zone))
        };
        if !fields.iter().filter_map(|field| portal.get(*field).try_to().ok()).any(is_chosen) {
            fields.into_iter().zip(sides).for_each(|(field, zone)| self.edits.set(portal, field, zone.to_variant()));
        }
    }

    /// Gives a zone the mean of its surfaces' materials, unless the user has chosen or changed its material.
    fn set_material(&mut self, zone: &Gd<Node>, room: &Room, geometry: &Geometry) {
        let numbers = |material: Option<Material>| {
            material.into_iter().flat_map(|it| [it.absorption[0], it.absorption[1], it.scattering])
        };
        let shares = room.lining.iter().map(|&(part, share)| (geometry.solids[part].material, share));
        let is_named = shares.clone().any(|(material, _)| material != Material::default());
        let baked = is_named.then(|| PropagationMaterial::reflecting_as(Material::lining(shares)));
        let now = zone.get("acoustic_material").try_to::<Gd<PropagationMaterial>>().ok();
        let [now_sum, sum] =
            [&now, &baked].map(|material| Checksum::of(numbers(material.as_ref().map(|it| it.bind().declare()))));
        if now_sum.is_marked_on(zone, checksum::MATERIAL).unwrap_or(now.is_none()) && sum != now_sum {
            self.edits.set(zone, "acoustic_material", baked.to_variant());
            sum.mark(zone, checksum::MATERIAL, &mut self.edits);
        }
    }

    fn reshape(&mut self, area: &Gd<Node>, pose: Affine3A, shapes: &[(Shape, Affine3A)]) {
        let sum = Checksum::of_shapes(pose, shapes);
        if sum.is_marked_on(area, checksum::SHAPE) == Some(true) {
            return;
        }
        let mut spare: Vec<_> =
            area.get_children().iter_shared().filter(|child| child.is_class("CollisionShape3D")).collect();
        spare.reverse();
        self.edits.set(area, "transform", to_transform(pose));
        for (index, (shape, place)) in shapes.iter().enumerate() {
            let child = spare.pop().unwrap_or_else(|| {
                let mut child = CollisionShape3D::new_alloc().upcast::<Node>();
                child.set_name(&if index == 0 { "Shape".to_owned() } else { format!("Shape{}", index + 1) });
                self.edits.add(area, &child);
                child
            });
            self.edits.set(&child, "shape", resource_of(shape).to_variant());
            self.edits.set(&child, "transform", to_transform(*place));
        }
        spare.iter().for_each(|child| self.edits.remove(child));
        sum.mark(area, checksum::SHAPE, &mut self.edits);
        // A new shape sends no notification, so the manager would not notice it until it next polled this area.
        changes::mark(area);
    }

    /// Adds a child, with the first unused name made from `stem`. Names of nodes that this bake removes still count as
    /// used.
    fn add<T: NewAlloc + Inherits<Node>>(&mut self, stem: &str, is_numbered: bool) -> Gd<T> {
        let name = |number: usize| match number {
            _ if is_numbered => format!("{stem}{number}"),
            1 => stem.to_owned(),
            _ => format!("{stem}_{number}"),
        };
        let (node, free) =
            (T::new_alloc(), (1..).map(name).find(|name| !self.names.contains(name)).unwrap_or_default());
        node.clone().upcast().set_name(&free);
        self.names.insert(free);
        self.edits.add(&self.parent, &node.clone().upcast());
        node
    }

    fn mark_obsolete(&mut self, old: &[InstanceId], survivors: &[Option<usize>]) {
        let kept: BTreeSet<_> = survivors.iter().flatten().collect();
        let obsolete = old.iter().enumerate().filter(|(index, _)| !kept.contains(index));
        self.obsolete.extend(obsolete.map(|(_, &id)| id));
    }

    /// Removes the last bake's leftover nodes. Any children that the user added to them move to the baker.
    async fn remove_obsolete(&mut self) {
        // The last is removed first, so that undo puts each back at its old index.
        self.obsolete.sort_by_cached_key(|&id| std::cmp::Reverse(alive::<Node>(Some(id)).map(|it| it.get_index())));
        for &id in &self.obsolete {
            self.pace.rest().await;
            let Some(node) = &alive::<Node>(Some(id)) else { continue };
            let is_users = |child: &Gd<Node>| !child.is_class("CollisionShape3D") && !child.has_meta(checksum::DOOR);
            let children: Vec<_> = node.get_children().iter_shared().filter(is_users).collect();
            children.iter().rev().for_each(|child| self.edits.move_to(child, &self.parent));
            self.edits.remove(node);
        }
    }
}

/// Nodes are held by id while the placing rests, since the game may free them.
fn ids_of<T: GodotClass>(nodes: Vec<Gd<T>>) -> Vec<InstanceId> {
    nodes.iter().map(Gd::instance_id).collect()
}

fn resource_of(shape: &Shape) -> Option<Gd<Shape3D>> {
    match shape {
        Shape::Box { size } => {
            let mut resource = BoxShape3D::new_gd();
            resource.set_size(to_vector3(*size));
            Some(resource.upcast())
        }
        Shape::Convex { points } => {
            let mut resource = ConvexPolygonShape3D::new_gd();
            resource.set_points(&points.iter().copied().map(to_vector3).collect());
            Some(resource.upcast())
        }
        _ => None,
    }
}
