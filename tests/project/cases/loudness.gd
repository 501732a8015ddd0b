extends "res://solids.gd"
## How much a room's reverb adds to the level that a sound's author has set.

const HALL = Vector3(5, 3, 17)
const TUNINGS = {
	"default": {"unit_size": 10},
	"near": {"unit_size": 2},
	"loud": {"unit_size": 1, "volume_db": 12},
	"steep": {"unit_size": 4, "attenuation_model": 1},
	"ranged": {"unit_size": 20, "max_distance": 22},
	"level": {"attenuation_model": 3, "volume_db": -6},
}


func hiss():
	var stream = looped(noise())
	stream.loop_end = 8 * 48000 - 1
	return stream


## Records the same noise from the same place, with Godot's player and then a PropagatedSound3D.
func compare(label, at, settings):
	for type in ["AudioStreamPlayer3D", "PropagatedSound3D"]:
		var node = ClassDB.instantiate(type)
		node.stream = hiss()
		node.attenuation_filter_db = 0
		node.max_db = 3
		for key in settings:
			node.set(key, settings[key])
		add(node, at).play()
		await wait(0.5)
		await span("%s %s" % [type, label], 1)
		node.free()
		await wait(0.1 if type == "AudioStreamPlayer3D" else 0.5)


func backing_away():
	room(Vector3.ZERO, HALL)
	for tuning in TUNINGS:
		for meters in [1, 2, 4, 7, 14]:
			camera.position.z = meters - 7.5
			await compare("%s %d" % [tuning, meters], Vector3(0, 0, -7.5), TUNINGS[tuning])


func limits():
	var closet = room(Vector3.ZERO, Vector3(1.2, 2.4, 1.2))
	await compare("closet", Vector3(0, -1, -0.3), {"unit_size": 2})
	closet.free()
	var walls = built("mesh", shell_boxes(HALL, 0.3))
	camera.position.z = 6.5
	await compare("no zone", Vector3(0, 0, -7.5), {"unit_size": 2})
	walls.free()
	room(Vector3.ZERO, HALL)
	for limit in [0, 12, INF]:
		PropagationManager.max_room_gain_db = limit
		await compare("limit %s" % limit, Vector3(0, 0, -7.5), {"unit_size": 2})


func sends():
	room(Vector3.ZERO, HALL)
	for send in [0, -12, 6, -INF]:
		var node = sound(hiss(), Vector3(0, 0, -7), {"allow_reverb_send": true})
		node.reverb_send_db = send
		await wait(0.5)
		await span("steady %s" % send, 1)
		node.free()
		await wait(0.1)
		await span("tail %s" % send, 0.3)
		await wait(1.3 + 2 / fps)
	sound(hiss(), Vector3(0, 0, -7))
	await hold("dry")


## The source is next door, and then outdoors beside the door of a bare room.
func shutting():
	var portals = row(2)
	var doors = portals.map(func(opening): return door(opening, 1))
	$Room0.acoustic_material = PropagationMaterial.new()
	camera.position = Vector3(0, 0, 2)
	for place in 2:
		$Room0.acoustic_material.absorption_low = [0.2, 0.03][place]
		for unit_size in [1, 10]:
			var settings = {"allow_reverb_send": true, "unit_size": unit_size}
			var node = sound(hiss(), Vector3([7, -4][place], 0, 0), settings)
			for limit in [INF, 6]:
				PropagationManager.max_room_gain_db = limit
				for progress in [1, 0]:
					doors[1 - place].open_progress = progress
					node.play()
					await wait(1 + 1.5 * place)
					await span("%d %d %s %d" % [place, unit_size, limit, progress], 1)
			doors[1 - place].open_progress = 1
			node.free()


## A walled yard with no roof and no zones. The source is first inside it, and then outside.
func yard():
	PropagationManager.max_room_gain_db = INF
	var reference = sound(hiss(), Vector3(0, 0, -1))
	await hold("reference")
	reference.free()
	ground()
	for side in [-1, 1]:
		block(Vector3(4 * side, 0.5, 0), Vector3(0.3, 4, 8.3))
		block(Vector3(0, 0.5, 4 * side), Vector3(8.3, 4, 0.3))
	var places = {"in": Vector3(-2, 0, 1), "out": Vector3(5, 0, 0), "far": Vector3(14, 0, 3)}
	for pair in [["in", "out"], ["in", "far"], ["out", "in"], ["far", "in"]]:
		var label = "%s to %s" % pair
		camera.position = places[pair[1]]
		var node = sound(hiss(), places[pair[0]], {"allow_reverb_send": true})
		await hold(label)
		notes[label] = PropagationManager.query(node.position, camera.position).total_db
		node.free()
