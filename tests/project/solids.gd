extends "res://rig.gd"
## Builds colliders and navigation meshes. The ground is 1.5 m below the origin.

const MATERIALS = "res://addons/audio_propagation/materials/%s.tres"


func block(at, size, body = StaticBody3D.new(), parent = self):
	return add(boxed(body, size), at, parent)


func ground():
	return block(Vector3(0, -2, 0), Vector3(200, 1, 200))


## A wall so large that sound finds no detour round it.
func endless_wall(z = 0):
	return block(Vector3(0, 0, z), Vector3(200, 200, 0.2))


func made_of(node, material):
	node.set_meta("acoustic_material", load(MATERIALS % material))
	return node


## Bakes a navigation mesh from the colliders that have been added so far.
func navigation():
	var mesh = NavigationMesh.new()
	mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	mesh.filter_baking_aabb = AABB(Vector3(-20, -3, -20), Vector3(40, 4, 40))
	var geometry = NavigationMeshSourceGeometryData3D.new()
	NavigationServer3D.parse_source_geometry_data(mesh, geometry, self)
	NavigationServer3D.bake_from_source_geometry_data(mesh, geometry)
	return await region(mesh)


## Adds a navigation mesh of convex outlines on the ground. They join where they share an edge.
func paving(outlines):
	var mesh = NavigationMesh.new()
	var vertices = []
	for outline in outlines:
		mesh.add_polygon(range(vertices.size(), vertices.size() + outline.size()))
		vertices += outline.map(func(corner): return Vector3(corner[0], -1.5, corner[1]))
	mesh.vertices = vertices
	return await region(mesh)


func region(mesh):
	var node = NavigationRegion3D.new()
	node.navigation_mesh = mesh
	add(node)
	# Godot updates the navigation map on another thread, so wait until it includes this region.
	var map = get_world_3d().navigation_map
	while (
		NavigationServer3D.map_get_iteration_id(map) == 0
		or NavigationServer3D.map_get_closest_point_owner(map, Vector3.ZERO) != node.get_rid()
	):
		await wait(1 / fps)
	return node


func occlusion(from, to):
	return PropagationManager.query(from, to).occlusion


## The one-metre cells of two rooms along X, with a door between them at z = 2 to 3.
func house_cells():
	var cells = []
	for x in range(-6, 7):
		for y in range(-2, 3):
			for z in range(-4, 5):
				var is_shell = absi(x) == 6 or absi(y) == 2 or absi(z) == 4
				if is_shell or (x == 0 and (z != 2 or y == 1)):
					cells.append(Vector3i(x, y, z))
	return cells


## The same house as boxes, each with its centre and size.
func house_boxes():
	var boxes = [
		[Vector3(0, 0, -1), Vector3(1, 3, 5)],
		[Vector3(0, 0, 3), Vector3(1, 3, 1)],
		[Vector3(0, 1, 2), Vector3(1, 1, 1)],
	]
	for side in [-1, 1]:
		boxes.append([Vector3(6 * side, 0, 0), Vector3(1, 5, 9)])
		boxes.append([Vector3(0, 2 * side, 0), Vector3(13, 1, 9)])
		boxes.append([Vector3(0, 0, 4 * side), Vector3(13, 5, 1)])
	return boxes


func faces_of(box):
	var mesh = BoxMesh.new()
	mesh.size = box[1]
	return Transform3D(Basis(), box[0]) * mesh.get_faces()


## The six walls round a room of this size at the origin.
func shell_boxes(size, thickness):
	var boxes = []
	for axis in [Vector3.RIGHT, Vector3.UP, Vector3.BACK]:
		var slab = (size + Vector3.ONE * 2 * thickness) * (Vector3.ONE - axis) + axis * thickness
		for side in [-1, 1]:
			boxes.append([axis * side * (size + Vector3.ONE * thickness) / 2, slab])
	return boxes


func house(kind):
	return built(kind, house_boxes())


## Builds one collider of this kind from the boxes. A "grid" ignores them and uses house_cells().
func built(kind, boxes, root = StaticBody3D.new()):
	match kind:
		"boxes":
			for box in boxes:
				boxed(root, box[1]).get_child(-1).position = box[0]
		"hulls":
			for box in boxes:
				var hull = ConvexPolygonShape3D.new()
				hull.points = faces_of(box)
				shaped(root, hull)
		"mesh":
			var mesh = ConcavePolygonShape3D.new()
			for box in boxes:
				mesh.set_faces(mesh.get_faces() + faces_of(box))
			shaped(root, mesh)
		"csg":
			root.free()
			root = CSGCombiner3D.new()
			root.use_collision = true
			for box in boxes:
				add(CSGBox3D.new(), box[0], root).size = box[1]
		"grid":
			root.free()
			root = GridMap.new()
			root.cell_size = Vector3.ONE
			root.cell_center_x = false
			root.cell_center_y = false
			root.cell_center_z = false
			root.mesh_library = MeshLibrary.new()
			root.mesh_library.create_item(0)
			root.mesh_library.set_item_shapes(0, [BoxShape3D.new(), Transform3D()])
			for cell in house_cells():
				root.set_cell_item(cell, 0)
	return add(root)
