extends "res://solids.gd"
## Levels that are not tidy, and sound between baked rooms where no portal lies.

const WEST = Vector3(-2, 0, 0)
const EAST = Vector3(2, 0, 0)
const PARTITION = Vector3(0.3, 3, 4)

var baker = AudioZoneBaker3D.new()


class Source:
	extends Node3D

	func get_open_progress():
		return 0.0


func _ready():
	add(baker)


func rooms():
	return baker.find_children("Room*", "AudioZone3D", false, false)


## The loss beyond that to distance, to the nearest 6 dB.
func loss(from = EAST, to = WEST):
	var level = PropagationManager.query(from, to).gain_db
	return snappedf(-level - linear_to_db(from.distance_to(to)), 6) + 0.0


func visible_box(box):
	var node = add(MeshInstance3D.new(), box[0])
	node.mesh = BoxMesh.new()
	node.mesh.size = box[1]
	return node


## The wall between two baked rooms is knocked down, with no second bake.
func wall_removed():
	built("boxes", shell_boxes(Vector3(8, 3, 4), 0.3))
	var partition = block(Vector3.ZERO, PARTITION)
	baker.bake()
	camera.position = WEST
	var tone = sound(looped(tones([100])), EAST)
	tone.reverb_send_db = -80
	await hold("wall", 0.3)
	var start = now()
	partition.free()
	await hold("gone", 0.3)
	spans["change"] = [start, now()]
	baker.free()
	await hold("unbaked", 0.3)


func clear_lines():
	var shell = built("boxes", shell_boxes(Vector3(8, 3, 4), 0.3))
	var partition = block(Vector3.ZERO, PARTITION)
	baker.bake()
	await wait(0.05)
	expect(["a wall", loss()], ["a wall", 36.0])
	expect(["a source in it", loss(Vector3(0.1, 0, 0))], ["a source in it", 36.0])
	partition.position.z = 2.5
	await wait(0.05)
	expect(["a gap", loss(), loss(WEST, EAST)], ["a gap", 0.0, 0.0])
	var hidden = Vector3.BACK * 1.5
	expect(["beside it", loss(EAST + hidden, WEST + hidden)], ["beside it", 36.0])

	partition.position.z = 2.02
	var other_half = block(Vector3.FORWARD * 2.02, PARTITION)
	await wait(0.05)
	expect(["a crack", loss()], ["a crack", 36.0])
	other_half.free()
	partition.position.z = 2.5

	var opening = add(boxed(AudioPortal3D.new(), Vector3(1, 2, 1)))
	opening.rotation_degrees.y = 90
	door(opening, 0.0)
	await wait(0.05)
	expect(["a door with no collider", loss()], ["a door with no collider", 18.0])
	opening.free()

	partition.position.z = 0
	partition.collision_layer = 2
	baker.bake()
	await wait(0.05)
	expect(["another layer", loss()], ["another layer", 36.0])

	partition.free()
	visible_box([Vector3.ZERO, PARTITION])
	baker.geometry_source = AudioZoneBaker3D.GEOMETRY_SOURCE_BOTH
	baker.bake()
	await wait(0.05)
	expect(["a bare mesh", rooms().size(), loss()], ["a bare mesh", 2, 36.0])
	shell.free()


## The hull carries the sound, and is still a wall to it.
func aboard():
	var boxes = shell_boxes(Vector3(8, 3, 4), 0.3) + [[Vector3.ZERO, PARTITION]]
	var ship = built("boxes", boxes, AnimatableBody3D.new())
	baker.reparent(ship)
	baker.bake()
	camera.position = WEST
	var tone = sound(looped(tones([100])), EAST)
	tone.reverb_send_db = -80
	await hold("apart", 0.3)
	tone.reparent(ship)
	tone.play()
	await hold("carried", 0.3)


func multi_mesh(cells, size):
	var many = MultiMesh.new()
	many.transform_format = MultiMesh.TRANSFORM_3D
	many.use_colors = true
	many.mesh = BoxMesh.new()
	many.mesh.size = size
	many.instance_count = cells.size()
	var buffer = []
	for at in cells:
		buffer += [0, 0, 1, at.x, 0, 1, 0, at.y, -1, 0, 0, at.z, 1, 1, 1, 1]
	many.buffer = buffer
	var node = add(MultiMeshInstance3D.new())
	node.multimesh = many
	return node


func instanced():
	multi_mesh(house_cells(), Vector3.ONE)
	# Small instances are left out, even where they would shut the doorway.
	var gravel = []
	for index in 32:
		gravel.append(Vector3(0, -1.4 + 0.25 * (index >> 2), 1.6 + 0.25 * (index % 4)))
	multi_mesh(gravel, Vector3.ONE * 0.3)
	baker.bake()
	expect([rooms().size(), baker.find_children("Door*", "", false, false).size()], [2, 1])


func open_topped():
	var boxes = house_boxes()
	boxes.remove_at(7)
	built("boxes", boxes)
	baker.open_topped_rooms = true
	expect(baker.bake(), true)
	expect([rooms().size(), baker.find_children("Door*", "", false, false).size()], [2, 1])
	expect(PropagationManager.get_zone_at(Vector3(3, 4, 0)).outdoors, true)


## A door source beside two doorways drives only the one that it shuts.
func one_source():
	var boxes = house_boxes().slice(3)
	boxes.append([Vector3(0, 1, 0), Vector3(0.2, 1, 7)])
	for span in [[-3.5, -1.1], [-0.1, 0.1], [1.1, 3.5]]:
		boxes.append(
			[Vector3(0, -0.5, (span[0] + span[1]) / 2), Vector3(0.2, 2, span[1] - span[0])]
		)
	built("boxes", boxes)
	var source = add(Source.new(), Vector3(0, -0.5, 0.6))
	block(Vector3.ZERO, Vector3(0.05, 1.98, 0.98), StaticBody3D.new(), source)
	baker.bake()
	var portals = baker.find_children("*", "AudioPortal3D", false, false)
	expect(portals.map(func(it): return it.door_source), [null, source])


func messages():
	var tiny = house("boxes")
	tiny.scale = Vector3.ONE * 0.1
	expect([baker.bake(), baker.bake()], [false, false])
	tiny.free()

	house("boxes")
	for index in 3:
		var ship = built("boxes", shell_boxes(Vector3(5, 3, 5), 0.2), AnimatableBody3D.new())
		ship.name = "Ship%d" % index
	block(Vector3(0, 0, 200_000), Vector3.ONE).name = "Moon"
	var forest = multi_mesh([], Vector3.ONE)
	forest.name = "Forest"
	forest.multimesh.instance_count = 50_000
	baker.geometry_source = AudioZoneBaker3D.GEOMETRY_SOURCE_BOTH
	expect([baker.bake(), baker.bake(), rooms().size()], [true, true, 2])
