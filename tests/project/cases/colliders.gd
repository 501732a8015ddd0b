extends "res://cases/occlusion.gd"


func houses():
	camera.position = Vector3(-3, 0, -1)
	var source = hum(Vector3(3, 0, -1))
	await hold("bare", 0.5)
	for kind in ["boxes", "hulls", "mesh", "csg", "grid"]:
		var built = house(kind)
		await hold(kind, 0.5)
		var heard = PropagationManager.query(source.position, camera.position)
		notes[kind] = [heard.distance, source.get_arrivals()[0].distance]
		built.free()
		await wait(0.5)


func odd_colliders():
	# Terrain plugins make their bodies in PhysicsServer3D, with no node.
	var shape = BoxShape3D.new()
	shape.size = Vector3(8, 40, 0.2)
	var body = PhysicsServer3D.body_create()
	PhysicsServer3D.body_set_mode(body, PhysicsServer3D.BODY_MODE_STATIC)
	PhysicsServer3D.body_add_shape(body, shape.get_rid())
	PhysicsServer3D.body_set_space(body, get_world_3d().space)
	await wait(0.1)
	notes.server = occlusion(FAR, NEAR)
	PhysicsServer3D.free_rid(body)

	var sheet = ConcavePolygonShape3D.new()
	var quad = QuadMesh.new()
	quad.size = Vector2(8, 40)
	sheet.set_faces(quad.get_faces())
	var one_sided = add(shaped(StaticBody3D.new(), sheet))
	await wait(0.1)
	notes.front = occlusion(FAR, NEAR)
	notes.back = occlusion(NEAR, FAR)
	one_sided.free()

	var capsule = add(shaped(CharacterBody3D.new(), CapsuleShape3D.new()), NEAR)
	var slab = add(CSGBox3D.new(), Vector3(0, -2, 0))
	slab.size = Vector3(50, 1, 50)
	slab.use_collision = true
	await wait(0.1)
	for model in 2:
		PropagationManager.occlusion_model = model
		for height in [-1.52, -1.5, -1.4]:
			expect(occlusion(Vector3(0, height, -5), capsule.position), 0)
			expect(occlusion(capsule.position, Vector3(0, height, -5)), 0)


func terrain():
	var hill = HeightMapShape3D.new()
	hill.map_width = 65
	hill.map_depth = 65
	var heights = []
	for z in range(-32, 33):
		for x in range(-32, 33):
			heights.append(maxf(0, 6 - 1.5 * absf(z)) - 1.5)
	hill.map_data = heights
	add(shaped(StaticBody3D.new(), hill))
	await wait(0.1)
	notes.hill = occlusion(Vector3(0, 0, -20), Vector3(0, 0, 20))
	expect(occlusion(Vector3(-9, 0, -20), Vector3(9, 0, -20)), 0)


## Bounced rays find the doorway in the addon's copy of the colliders, which must follow each edit.
func edits():
	camera.position = Vector3(-3, 0, -1)
	var source = hum(Vector3(3, 0, -1))
	for kind in ["boxes", "csg", "grid"]:
		var built = house(kind)
		var amounts = []
		var plug = null
		for is_shut in [true, false, true]:
			if kind == "grid":
				for y in [-1, 0]:
					built.set_cell_item(Vector3i(0, y, 2), 0 if is_shut else -1)
			elif kind == "csg":
				plug = plug if plug else add(CSGBox3D.new(), Vector3.ZERO, built)
				plug.size = Vector3(1, 3, 7 if is_shut else 1)
			else:
				plug = plug if plug else boxed(built, Vector3(1, 3, 7)).get_child(-1)
				plug.disabled = not is_shut
			await wait(1.5)
			amounts.append(source.get_arrivals()[0].occlusion)
		notes[kind] = amounts
		built.free()
