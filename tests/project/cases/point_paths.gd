extends "res://rig.gd"


## The machine is 4 m to the left. The path to it leaves by a door on the right, and runs behind.
func corridor():
	room(Vector3.ZERO)
	room(Vector3(4, 0, 3), Vector3(2, 3, 12))
	room(Vector3(-2, 0, 10), Vector3(14, 3, 2))
	room(Vector3(-6, 0, 3), Vector3(6, 3, 12))
	portal(Vector3(3, 0, 0))
	for x in [4, -6]:
		portal(Vector3(x, 0, 9), Vector3(2, 3, 1)).rotation.y = 0
	var settings = {"autoplay": false, "unit_size": 100, "max_db": 24}
	var machine = sound(noise(), Vector3(-4, 0, 0), settings)
	for speed in [343, 34.3]:
		PropagationManager.speed_of_sound = speed
		for delayed in [false, true]:
			machine.use_delay = delayed
			await wait(1.5)
			machine.play()
			await span("%s %s" % [speed, delayed], 2)
			machine.stop()
	notes.distance = PropagationManager.query(machine.position, Vector3.ZERO).distance


func corridor_with_reverb():
	has_reverb = true
	await corridor()


func orbit_with_reverb():
	has_reverb = true
	await orbit_noise()


func arch_with_reverb():
	has_reverb = true
	await arch()


func doorways_with_reverb():
	has_reverb = true
	await doorways()


func orbit_with(stream):
	room(Vector3.ZERO, Vector3(12, 3, 6))
	room(Vector3(0, 0, -8), Vector3(12, 3, 10))
	for x in [-4, 4]:
		portal(Vector3(x, 0, -3)).rotation.y = 0
	var source = sound(looped(stream), Vector3(0, 0, -5), {"unit_size": 10})
	await wait(1)
	# The source makes two orbits at 2.4 m/s, and goes to the right first.
	spans.orbit = [now(), now() + 16]
	for tick in 16 * fps:
		source.position = (
			Vector3(0, 0, -8) + Vector3(0, 0, 3).rotated(Vector3.UP, TAU * tick / fps / 8)
		)
		await wait(1 / fps)


func orbit_tone():
	await orbit_with(tones([200]))


func orbit_noise():
	await orbit_with(noise())


## The source is ahead and to the right, out of sight behind the arch's jamb at first.
func arch():
	room(Vector3(0, 0, 5), Vector3(16, 4, 10))
	room(Vector3(0, 0, -5), Vector3(16, 4, 10))
	portal(Vector3.ZERO, Vector3(6, 4, 1)).rotation.y = 0
	var source = sound(null, Vector3(7, 0, -3), {"autoplay": false, "unit_size": 4})
	for stream in [["tone", tones([200])], ["noise", noise()]]:
		source.stream = looped(stream[1])
		source.play()
		for x in [-2.5, 2, 2.7]:
			camera.position = Vector3(x, 0, 4)
			await wait(1.5)
			await walk("%s in %s" % [stream[0], x], Vector3(x, 0, -4))
			await walk("%s out %s" % [stream[0], x], Vector3(x, 0, 4))


## The listener, then the source, then both walk through an open, a half-open and a thin doorway.
func doorways():
	var portals = row(3)
	door(portals[1], 0.5)
	portals[2].get_child(0).shape.size.z = 0.3
	var source = sound(looped(tones([200])), Vector3(-6, 0, 2.5), {"unit_size": 3})
	camera.position = Vector3(-5, 0.6, 0.1)
	await wait(1)
	await walk("listener", Vector3(12, 0.6, 0.1))
	camera.position = Vector3(14, 0.6, 2)
	# The source is level with the bottom of the doorways, as footsteps are.
	source.position = Vector3(-5, -1, 0.1)
	await wait(1.5)
	await walk("source", Vector3(12, -1, 0.1), 1.5, source)
	source.reparent(camera)
	source.position = Vector3(0, -0.3, -0.3)
	camera.position = Vector3(12, 0.6, 0.2)
	await wait(1.5)
	await walk("carried", Vector3(-5, 0.6, 0.2))


func losses():
	var portals = row(3)
	sound(looped(tones([200, 10000])), Vector3(12, 0, 0), {"unit_size": 12})
	await hold("open")
	portals[1].base_transmission = 0.1
	await hold("a tenth")
	portals[1].base_transmission = 0.5
	portals[2].base_transmission = 0.5
	await hold("two halves")
	portals[2].base_transmission = 0
	await hold("sealed")
	$Room2.wall_transmission = 0.1
	await hold("wall")
	$Room2.wall_transmission = 0
	portals[1].base_transmission = 1
	portals[2].base_transmission = 1
	$Room1.muffling_db_per_meter = 1
	$Room2.base_volume_db = -3
	await hold("muffled")
	PropagationManager.enabled = false
	await hold("disabled")


func outside_the_graph():
	room(Vector3.ZERO)
	var source = sound(looped(tones([200])), Vector3(0, 0, -10), {"unit_size": 10})
	await hold("not silenced")
	PropagationManager.silence_outside_graph = true
	await hold("silenced")
	source.use_propagation = false
	await hold("not propagated")


func behind_a_shut_door():
	door(row(3)[1], 0)
	var source = sound(looped(tones([200, 8000])), Vector3(12, 0, 0), {"unit_size": 12})
	await span("start", 0.5)
	await hold("steady")
	source.stream = looped(tones([300, 7000]))
	source.play()
	await span("swapped", 0.5)


func air():
	sound(looped(tones([200, 4200, 8400])), Vector3(0, 0, -100), {"unit_size": 100})
	await hold("usual")
	PropagationManager.air_absorption = 0
	await hold("none")


## The corridors are 2 m wide, and the path turns left, right, left and right.
func four_corners():
	var turns = [
		Vector3(0, 0, 0),
		Vector3(8, 0, 0),
		Vector3(8, 0, -8),
		Vector3(16, 0, -8),
		Vector3(16, 0, -16),
		Vector3(22, 0, -16),
	]
	for leg in 5:
		var axis = turns[leg].direction_to(turns[leg + 1])
		var size = (turns[leg + 1] - turns[leg]).abs() + Vector3(2, 3, 2) - axis.abs() * 2
		room((turns[leg] + turns[leg + 1]) / 2 + axis, size)
		if leg > 0:
			portal(turns[leg] + axis, Vector3(2, 3, 0.5)).rotation.y = PI / 2 * axis.x
	var machine = sound(looped(noise()), Vector3(21, 0, -16), {"unit_size": 2})
	camera.position = Vector3(18, 0, -16)
	await hold("near")
	camera.position = Vector3(2, 0, 0)
	await hold("far")
	notes.distance = PropagationManager.query(machine.position, camera.position).distance
