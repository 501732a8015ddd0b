extends "res://solids.gd"
## Doors with no set-up. The house has a 1 x 2 m doorway at DOOR, in a wall 0.2 m thick.

const DOOR = Vector3(0, -0.5, 2)
const WEST = Vector3(-2, -0.5, 2)
const EAST = Vector3(2, -0.5, 2)
const LEAF = Vector3(0.05, 1.98, 0.98)
const KINDS = ["static", "csg", "sliding", "barn", "rising", "double", "rigid", "mesh", "boulder"]

var baker = AudioZoneBaker3D.new()


class Pivot:
	extends Node3D


func _ready():
	add(baker)


func thin_house():
	var boxes = house_boxes()
	for index in 3:
		boxes[index][1].x = 0.2
	return built("boxes", boxes)


func doorway():
	var portals = baker.find_children("*", "AudioPortal3D", false, false)
	expect(portals.size(), 1)
	return portals[0]


func body_of(body):
	if body is AnimatableBody3D:
		body.sync_to_physics = false
	if body is RigidBody3D:
		body.freeze = true
	return body


func hinged(body, side = -1, size = LEAF):
	boxed(body_of(body), size).get_child(0).position.z = -side * size.z / 2
	return add(body, DOOR + Vector3.BACK * side / 2)


## Builds a shut door. Returns its nodes, each with the property and the value that open it.
func door_of(kind):
	var swung = ["rotation_degrees:y", 90]
	var slid = ["position:z", DOOR.z - 1.1]
	var nodes = []
	match kind:
		"static":
			nodes = [[hinged(StaticBody3D.new())] + swung]
		"csg":
			var pivot = add(Pivot.new(), DOOR + Vector3.FORWARD / 2)
			var box = add(CSGBox3D.new(), Vector3.BACK / 2, pivot)
			box.size = Vector3(0.2, 1.98, 0.98)
			box.use_collision = true
			nodes = [[pivot] + swung]
		"sliding":
			nodes = [[hinged(AnimatableBody3D.new()), "position:z", 0.5]]
		"barn":
			nodes = [[block(DOOR + Vector3(0.15, 0.05, 0), Vector3(0.05, 2.1, 1.1))] + slid]
		"rising":
			nodes = [[block(DOOR, LEAF), "position:y", 1.5]]
		"double":
			for side in [-1, 1]:
				nodes.append([hinged(StaticBody3D.new(), side, Vector3(0.05, 1.98, 0.49))] + swung)
		"rigid":
			nodes = [[hinged(RigidBody3D.new())] + swung]
		"mesh":
			var mesh = add(MeshInstance3D.new(), DOOR)
			mesh.mesh = BoxMesh.new()
			mesh.mesh.size = LEAF
			mesh.add_to_group("audio_door")
			nodes = [[mesh, "visible", false]]
		"boulder":
			var boulder = block(DOOR, Vector3(1.2, 2.2, 1.2))
			boulder.add_to_group("audio_door")
			nodes = [[boulder, "position:z", -1]]
	return nodes


func open(nodes):
	for it in nodes:
		it[0].set_indexed(it[1], it[2])


func every_kind():
	thin_house()
	camera.position = WEST
	sound(looped(tones([200])), EAST)
	for kind in KINDS:
		var nodes = door_of(kind)
		baker.bake()
		expect([kind, doorway().leaves.size()], [kind, nodes.size()])
		expect([kind, doorway().get_open_progress()], [kind, 0.0])
		await wait(1.0)
		await span(kind + " shut", 0.2)
		open(nodes)
		await wait(0.6)
		await span(kind + " open", 0.2)
		expect([kind, doorway().get_open_progress() > 0.9], [kind, true])
		nodes.map(func(it): it[0].free())


func baked_open():
	thin_house()
	for kind in ["static", "csg", "sliding", "double", "rigid"]:
		var nodes = door_of(kind)
		var shut = nodes.map(func(it): return it[0].transform)
		open(nodes)
		baker.bake()
		expect([kind, doorway().get_open_progress() > 0.85], [kind, true])
		for index in nodes.size():
			nodes[index][0].transform = shut[index]
		expect([kind, doorway().get_open_progress()], [kind, 0.0])
		nodes.map(func(it): it[0].free())


func loss():
	return PropagationManager.query(EAST, WEST).gain_db


## A query in the same tick sees each way in which a leaf can stop covering its opening.
func changes():
	thin_house()
	var leaf = block(DOOR, LEAF)
	baker.bake()
	await wait(0.1)
	var shut = loss()
	for change in [[leaf, "visible"], [leaf.get_child(0), "disabled"]]:
		for is_open in [true, false]:
			change[0].set(change[1], not change[0].get(change[1]))
			expect([change[1], loss() > shut + 10], [change[1], is_open])
	leaf.position.z += 0.49
	expect(snappedf(doorway().get_open_progress(), 0.05), 0.5)
	doorway().door_source = PortalDoorSource.new()
	add_child(doorway().door_source)
	expect(doorway().get_open_progress(), 0.0)
	doorway().door_source = null
	leaf.scale = Vector3.ONE * 0.001
	expect(doorway().get_open_progress(), 1.0)
	leaf.transform = Transform3D(Basis(), DOOR)
	await wait(0.1)
	expect(loss(), shut)
	leaf.free()
	expect(loss() > shut + 10, true)
	doorway().leaves = [null, block(DOOR, LEAF)]
	expect(loss(), shut)
	await wait(0.1)


## Walls of separate pieces stay walls: panels between pillars, a picture, and scripted modules.
func not_leaves():
	var boxes = house_boxes().slice(3)
	for box in boxes:
		block(box[0], box[1])
	for index in 7:
		var module = add(Pivot.new(), Vector3(0, 0, index - 3))
		block(Vector3.ZERO, Vector3(0.1, 3, 1), StaticBody3D.new(), module)
		block(Vector3(0, 0, index - 3.5), Vector3(0.3, 3, 0.25))
	block(Vector3(5.48, 0, 0), Vector3(0.04, 1, 1))
	block(Vector3(0, 1.4, 0), Vector3(0.3, 0.2, 7))
	baker.bake()
	expect(
		baker.get_children().map(func(child): return child.name), [&"Outdoors", &"Room1", &"Room2"]
	)


func scripted_tile(at, size):
	block(Vector3.ZERO, size, StaticBody3D.new(), add(Pivot.new(), at))


## The roof and the dividing wall are scripted tiles, and two are missing to make the doorway.
func tiles():
	var boxes = house_boxes().slice(3)
	boxes.remove_at(4)
	built("boxes", boxes)
	for z in range(-3, 4):
		for x in range(-5, 6):
			scripted_tile(Vector3(x, 1.55, z), Vector3(1, 0.1, 1))
		for y in [-1, 0, 1]:
			if z != 2 or y == 1:
				scripted_tile(Vector3(0, y, z), Vector3(0.2, 1, 1))
	baker.bake()
	expect([baker.get_child_count(), doorway().get_open_progress()], [4, 1.0])
	expect(snappedf(doorway().get_child(0).shape.size.x, 0.1), 1.0)


## A row of four sealed rooms, each 4 m long. The first wall is at X = 2.
func row(thickness):
	var boxes = shell_boxes(Vector3(16, 3, 4), thickness)
	for x in [-4, 0, 4]:
		boxes.append([Vector3(x, 0, 0), Vector3(thickness, 3, 4)])
	boxes.map(func(box): box[0].x += 6)
	return built("boxes", boxes)


func wall_loss(to):
	var level = PropagationManager.query(Vector3.ZERO, to).gain_db
	return snappedf(-level - linear_to_db(to.length()), 1)


func walls():
	var level = row(0.2)
	baker.bake()
	var rooms = [0, 4, 8].map(func(x): return PropagationManager.get_zone_at(Vector3(x, 0, 0)))
	expect([wall_loss(Vector3(4, 0, 0)), wall_loss(Vector3(8, 0, 0))], [36.0, 72.0])
	expect([wall_loss(Vector3(0, 0, 9)), wall_loss(Vector3(12, 0, 0)) > 78], [36.0, true])
	camera.position = Vector3(0, 0, 0)
	var tone = sound(looped(tones([100])), Vector3(0, 0, 1))
	tone.reverb_send_db = -80
	tone.unit_size = 1
	await hold("same room", 0.3)
	tone.position = Vector3(4, 0, 0)
	await hold("next room", 0.3)

	made_of(level, "plaster")
	baker.bake()
	expect(rooms[1].wall_transmission, load(MATERIALS % "plaster").transmission)
	expect(rooms[1].wall_low_pass_hz, load(MATERIALS % "plaster").low_pass_hz)

	# A doorway on the line is no wall.
	var arch = add(boxed(AudioPortal3D.new(), Vector3(1, 2, 1)), Vector3(6, 0, 0))
	arch.rotation_degrees.y = 90
	expect(wall_loss(Vector3(8, 0, 0)), 17.0)
	arch.free()

	# A value that the user has set is kept, and counts once however many rooms lie between.
	rooms[0].wall_transmission = 0.5
	rooms[1].wall_transmission = 0
	baker.bake()
	expect([wall_loss(Vector3(8, 0, 0)), rooms[1].wall_transmission], [6.0, 0.0])
	level.free()
	row(0.6)
	baker.bake()
	expect(rooms[2].wall_transmission * 100, 0.79)


## The level builds itself in its own _ready, while a sound already plays behind a shut door.
func on_ready():
	baker.free()
	baker = AudioZoneBaker3D.new()
	baker.bake_on_ready = true
	camera.position = WEST
	sound(looped(tones([200])), EAST)
	add(baker)
	thin_house()
	var leaf = block(DOOR, LEAF)
	expect(await baker.bake_finished, true)
	expect(doorway().leaves[0], leaf)

	# The same again, once the sound has settled.
	await wait(0.05)
	baker.free()
	await hold("before", 0.3)
	baker = AudioZoneBaker3D.new()
	baker.bake_on_ready = true
	var start = now()
	add(baker)
	baker.bake_async()
	# A level that leaves the tree during its bake starts again when it returns.
	remove_child(baker)
	expect(await baker.bake_finished, false)
	expect(await add(baker).bake_finished, true)
	await hold("after", 0.3)
	spans["change"] = [start, now()]
