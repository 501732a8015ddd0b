extends "res://solids.gd"


func path_through(corners):
	var path = Path3D.new()
	path.curve = Curve3D.new()
	for corner in corners:
		path.curve.add_point(corner)
	return add(path)


func river(stream, corners):
	return sound(looped(stream), Vector3(0, 300, 0), {"emitter_path": path_through(corners)})


func box(size):
	var shape = BoxShape3D.new()
	shape.size = size
	return shape


func walking():
	var water = river(tones([200]), [Vector3(5, -1, 100), Vector3(5, -1, -160)])
	await wait(1)
	await walk("beside", Vector3(0, 0, -60), 6)
	water.emitter_path.position.y = 1
	await wait(1)
	await walk("crossing", Vector3(10, 0, -60))
	water.free()
	var bend = [Vector3(-4, 0, 10)]
	for step in 13:
		bend.append(Vector3(-4, 0, 0).rotated(Vector3.DOWN, PI * step / 12))
	river(tones([200]), bend + [Vector3(4, 0, 10)])
	camera.position = Vector3(0, 0, 12)
	await wait(1)
	var start = now()
	while camera.position.z > -3:
		camera.position += Vector3(0, 0, -1.5 / fps)
		camera.position.x = 0.3 * sin(camera.position.z)
		await wait(1 / fps)
	spans["bend"] = [start, now()]


func crowd():
	var people = sound(looped(noise()), Vector3.ZERO, {"emitter_shape": box(Vector3(20, 4, 20))})
	for mode in ["speakers", "headphones"]:
		PropagationManager.output_mode = int(mode == "headphones")
		for x in [2, 9]:
			camera.position = Vector3(x, 0, 1)
			await hold("%s at %d" % [mode, x])
	PropagationManager.output_mode = 0
	camera.position = Vector3(200, 0, 0)
	people.volume_db = 20
	for label in ["far", "point"]:
		people.play()
		await hold(label)
		people.emitter_shape = null


func editing():
	var water = river(tones([200]), [Vector3(10, 0, 50), Vector3(10, 0, -50)])
	var path = water.emitter_path
	var sensor = add(HearingSensor3D.new(), Vector3(8, 0, 30))
	await hold("at first")
	notes["sensor"] = sensor.poll()[0].total_db
	expect(sensor.poll()[0].source_position, Vector3(10, 0, 30))
	path.position.x = -30
	await hold("moved")
	path.curve.add_point(Vector3(25, 0, 0))
	await hold("extended")
	path.scale = Vector3(1.6, 1, 1)
	await hold("scaled")
	path.basis = Basis(Vector3.RIGHT, Vector3.UP, Vector3(-0.2, 0, 1))
	path.curve.remove_point(2)
	await hold("sheared")
	path.free()
	water.position = Vector3(0, 0, -4)
	await hold("freed")
	water.emitter_shape = box(Vector3(1, 1, 4))
	await hold("boxed")
	water.emitter_shape.size.z = 0.4
	await hold("shrunk")
	water.emitter_shape.size.x = 4
	water.rotation.y = PI / 2
	await hold("turned")


func faulty():
	var empty = add(Path3D.new())
	sound(looped(tones([200])), Vector3(0, 0, -2), {"emitter_path": empty})
	sound(looped(tones([300])), Vector3(0, 0, -2), {"emitter_shape": ConcavePolygonShape3D.new()})
	await hold("points")
	expect(PropagationManager.check_level().size(), 2)
