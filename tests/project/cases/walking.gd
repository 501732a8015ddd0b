extends "res://rig.gd"


## Walks through three doorways and back, and then runs. The middle door is half open.
func through_doorways(stream, depth):
	var portals = row(3)
	for opening in portals:
		opening.get_child(0).shape.size.z = depth
	door(portals[1], 0.5)
	bed(stream)
	camera.position = Vector3(-6, 0.6, 0.2)
	await hold("outdoors")
	await walk("in", Vector3(12, 0.6, 0.2))
	await walk("out", Vector3(-6, 0.6, 0.2))
	await walk("run in", Vector3(12, 0.6, 0.2), 8)
	await walk("run out", Vector3(-6, 0.6, 0.2), 8)


func tone():
	await through_doorways(tones([200]), 1.0)


func pink():
	await through_doorways(noise(), 1.0)


func thin_tone():
	await through_doorways(tones([200]), 0.3)


func thin_pink():
	await through_doorways(noise(), 0.3)


func tone_with_many_windows():
	for z in [-2, 2]:
		portal(Vector3(-3, 0, z))
		portal(Vector3(6, 0, 1.5 * z)).rotation_degrees.y = 0
	await tone()


func pink_with_many_windows():
	for z in [-2, 2]:
		portal(Vector3(-3, 0, z))
		portal(Vector3(6, 0, 1.5 * z)).rotation_degrees.y = 0
	await pink()


func backing_out():
	door(row(2)[1], 0.6)
	bed(tones([200, 6000]))
	var stops = [2.3, 2.6, 2.8, 3.0, 2.8, 2.6, 2.3]
	for index in stops.size():
		await walk("", Vector3(stops[index], 0, 0))
		await hold(str(index), 0.5)


func on_a_train():
	row(2)
	bed(tones([200]), Vector3(-2.8, 0, 2))
	# The listener is so close to the wall that a lag of one tick would put it in the other room.
	camera.position = Vector3(3.2, 0, 2)
	await hold("at rest")
	var changes = []
	PropagationManager.listener_zone_changed.connect(func(_from, to): changes.append(to))
	var start = now()
	for tick in 120:
		await get_tree().physics_frame
		position.x -= 0.6
	spans.moving = [start, now()]
	expect(changes, [])
