extends "res://solids.gd"

const HALL = Vector3(30, 10, 20)
const PACES = [1, 2, 4, 8, 14, 20, 26, 32, 38]


func _ready():
	has_reverb = true


## Plays a click of 10 ms, and marks a span from its start.
func click(label, at, seconds, settings = {}):
	var source = sound(impulse(), at, settings)
	await span(label, seconds)
	source.free()


## Plays the same stretch of noise at each place, so that levels can be compared closely.
func corridor():
	room(Vector3(0, 0, -19), Vector3(2, 3, 40))
	var source = sound(looped(noise()), Vector3(-0.2, -0.1, 0), {"allow_reverb_send": false})
	camera.position = source.position + Vector3.FORWARD
	await wait(0.3)
	await span("reference", 1)
	source.allow_reverb_send = true
	camera.rotation.y = PI / 2
	for mode in ["default", "physical"]:
		source.unit_size = 10 if mode == "default" else 1
		PropagationManager.max_room_gain_db = 6.0 if mode == "default" else INF
		for meters in PACES:
			var label = "%s %d" % [mode, meters]
			camera.position = Vector3(0.2, 0.1, -meters)
			notes[label] = PropagationManager.query(source.position, camera.position).total_db
			source.play()
			await wait(0.5)
			await span(label, 0.8)
	source.free()
	camera.position.z = -15
	await wait(1)
	await click("tail", Vector3.ZERO, 0.5, {"volume_db": 20, "max_db": 20})


func cliff():
	block(Vector3(0, -2, 0), Vector3(400, 1, 400))
	await click("open ground", Vector3.FORWARD * 2, 0.7)
	made_of(block(Vector3(55, 10, 0), Vector3(10, 30, 100)), "rock")
	await wait(0.6)
	await click("cliff", Vector3.FORWARD * 2, 0.7)
	PropagationManager.output_mode = PropagationManagerNode.OUTPUT_MODE_HEADPHONES
	await wait(0.1)
	await click("headphones", Vector3.FORWARD * 2, 0.7)
	PropagationManager.output_mode = PropagationManagerNode.OUTPUT_MODE_SPEAKERS
	await wait(0.1)
	get_tree().create_timer(0.15).timeout.connect(func(): camera.rotation.y = PI)
	await click("turning", Vector3.FORWARD * 2, 0.7)
	PropagationManager.reverb_volume_db = -10
	await click("turned down", Vector3.FORWARD * 2, 0.7)


func hall():
	var zone = room(Vector3.ZERO, HALL)
	camera.position = Vector3(3, -1, 2.5)
	var at = Vector3(0, -1.5, 1)
	await click("zone", at, 0.3)
	for count in [8, 0]:
		PropagationManager.max_reflecting_voices = count
		for place in [Vector3(0, -1.5, 1), Vector3(-3, -1, -2.5)]:
			var source = sound(looped(noise()), place)
			await hold("%d voices at %d" % [count, place.x], 1.5)
			source.free()
	PropagationManager.max_reflecting_voices = 8
	zone.free()
	built("boxes", shell_boxes(HALL, 0.5))
	await wait(0.5)
	await click("colliders", at, 0.3)


## Walks a tone's listener past pillars and a doorway, and out to a street.
func walking():
	outdoors()
	ground()
	room(Vector3.ZERO, Vector3(16, 3, 10))
	portal(Vector3(8, 0, 0))
	for x in [-4, 0, 4]:
		block(Vector3(x, 0, 2.5), Vector3(1, 3, 1))
	for z in [-9, 14]:
		block(Vector3(20, 3, z), Vector3(12, 10, 2))
	for at in [Vector3(-2, 0, -3), Vector3(18, 0, 3)]:
		sound(looped(tones([200])), at, {"unit_size": 4})
	camera.position.x = -7
	await wait(0.5)
	await walk("walk", Vector3(10, 0, 0), 2.5)
	await walk("run", Vector3(30, 0, 0), 8)


func party():
	PropagationManager.max_room_gain_db = INF
	lined(Vector3(6.2, 0, 0), ROOM, 0.06).wall_transmission = 0.1
	lined(Vector3.ZERO, ROOM, 0.3)
	await click("next door", Vector3(7, 0, 1), 2, {"volume_db": 30, "max_db": 30})


func coupled():
	PropagationManager.max_room_gain_db = INF
	lined(Vector3.ZERO, ROOM, 0.15)
	lined(Vector3(6, 0, 0), ROOM, 0.02)
	var leaf = door(portal(Vector3(3, 0, 0)), 0)
	camera.position = Vector3(-1, 0, -2)
	await click("shut", Vector3(-2, 0, 2), 1.5, {"volume_db": 6, "max_db": 6})
	leaf.open_progress = 1
	await wait(0.5)
	await click("open", Vector3(-2, 0, 2), 2, {"volume_db": 6, "max_db": 6})
