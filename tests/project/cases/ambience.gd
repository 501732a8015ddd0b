extends "res://rig.gd"


func window_side():
	var window = row(1)[0]
	var rain = bed(noise())
	await hold("facing")
	expect(rain.get_arrivals()[0].portals, [window])
	camera.rotation_degrees.y = 180
	await hold("turned")
	window.get_child(0).shape.size.x = 3
	await hold("wider")
	window.get_child(0).shape.size = Vector3(20, 10, 1)
	await hold("glass wall")
	camera.position.x = -9
	await hold("outdoors")
	rain.stop()
	await hold("stopped")
	var plain = AudioStreamPlayer.new()
	plain.stream = rain.stream
	plain.autoplay = true
	add_child(plain)
	await hold("plain")
	plain.free()
	await wait(0.2)


func skylight():
	outdoors()
	room(Vector3.ZERO)
	portal(Vector3(0, 1.5, 0), Vector3.ONE).rotation_degrees = Vector3(90, 0, 0)
	bed(noise())
	camera.position.x = 0.01
	await hold("under")


func two_windows():
	row(1)
	var rain = bed(noise())
	await hold("one")
	portal(Vector3(3, 0, 0))
	await hold("two", 6)
	expect(stat("voices"), 2)
	rain.max_paths = 1
	await hold("merged")
	expect(stat("voices"), 1)


func one_loop_in_two_rooms():
	var stream = noise()
	room(Vector3.ZERO)
	for side in [-1, 1]:
		portal(Vector3(3 * side, 0, 0))
		bed(stream, room(Vector3(6 * side, 0, 0)).position)
	await hold("both", 6)


func two_doors():
	room(Vector3.ZERO)
	var doors = []
	for side in [-1, 1]:
		var opening = portal(Vector3(3 * side, 0, 0))
		opening.closed_transmission = 1
		doors.append(door(opening, 1))
		room(Vector3(6 * side, 0, 0))
	bed(tones([200, 5000]), Vector3(-6, 0, 0))
	bed(tones([300, 7000]), Vector3(6, 0, 0))
	await hold("open")
	doors[0].open_progress = 0
	await hold("one shut")


func budget():
	outdoors()
	PropagationManager.max_ambient_emitters = 3
	var beds = []
	for index in 6:
		beds.append(bed(tones([300 * (index + 1)])))
		beds[index].volume_db = [-20, 0, -15, -5, -25, -10][index]
	await hold("loudest")
	beds[4].priority = 1
	await hold("priority")
	expect(stat("voices"), 3)


func in_series():
	var portals = row(2)
	bed(tones([200, 10000]))
	camera.position.x = 6
	await hold("open")
	portals[0].base_transmission = 0.1
	await hold("tenth")
	portals[0].base_transmission = 0.5
	portals[1].base_transmission = 0.5
	await hold("halves")
	portals[1].base_transmission = 0
	await hold("blocked")


func open_portal():
	row(1)
	bed(noise())
	await hold("heard")
	notes.mix_rate = AudioServer.get_mix_rate()


func cold_start():
	door(row(2)[1], 0.5)
	camera.position.x = 6
	bed(tones([200]))
	await span("start", 0.5)
	await span("soon", 0.1)
	await hold("settled")


func added_and_swapped_behind_a_door():
	door(row(1)[0], 0)
	var streams = [tones([200, 10000]), tones([300, 9000])]
	await wait(0.5)
	var source = bed(streams[0])
	await span("added", 1)
	source.stream = streams[1]
	await span("swapped", 1)


func imported_loops():
	outdoors()
	for kind in ["wav", "ogg", "mp3"]:
		var stream = load("res://tone." + kind)
		var source = bed(stream)
		await hold(kind, 3)
		expect(stream.loop_mode == 0 if kind == "wav" else not stream.loop, true)
		expect(source.stream, stream)
		source.free()


func randomizer():
	outdoors()
	var stream = AudioStreamRandomizer.new()
	stream.add_stream(0, tones([200]))
	bed(stream)
	await hold("later", 2)


func zone_properties():
	row(2)
	var source = bed(tones([200]), Vector3.ZERO)
	camera.position.x = 7
	await hold("plain")
	$Room0.base_volume_db = -6
	$Room1.muffling_db_per_meter = 1
	await hold("quieter")
	source.pitch_scale = 2
	await hold("higher")
	$Room0.activation_radius = 2
	await hold("culled")
	PropagationManager.enabled = false
	await hold("disabled")
