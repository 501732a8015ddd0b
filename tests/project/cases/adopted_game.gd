extends "res://players.gd"
## What a game sees of its players once they are adopted.


## Does to a player what games do, and logs what it reads back in each frame.
func exercise(node, events):
	var handler = func():
		node.look()
		events.append(["finished", Engine.get_physics_frames(), node.playing])
	node.finished.connect(handler)
	var steps = {
		0: node.play,
		10: node.seek.bind(0.5),
		20: node.set_stream_paused.bind(true),
		30: node.set_stream_paused.bind(false),
		70: node.set_max_polyphony.bind(2),
		71: node.play.bind(0.6),
		76: node.play.bind(0.6),
		81: node.play.bind(0.6),
		120: node.set_pitch_scale.bind(2),
		121: node.play,
		160: node.play,
		165: node.stop,
		170: node.play,
		175: remove_child.bind(node),
		185: add_child.bind(node),
		220: node.play,
		221: node.set_process_mode.bind(PROCESS_MODE_DISABLED),
		222: node.play,
		230: node.set_process_mode.bind(PROCESS_MODE_INHERIT),
	}
	for frame in 280:
		if frame in steps:
			steps[frame].call()
		var state = [node.playing, node.stream_paused, node.has_stream_playback()]
		events.append([frame, state, node.get_playback_position()])
		await get_tree().process_frame


func cannot_tell():
	add_bus("Effects")
	var settings = {"bus": "Effects", "volume_db": -3}
	for voices in [32, 0]:
		PropagationManager.max_sound_voices = voices
		var pair = [0, 1].map(
			func(_it): return player(tones([200]), Vector3.ONE, settings, Scripted.new())
		)
		pair[0].add_to_group(IGNORE)
		var logs = [[], []]
		await wait(0.1)
		exercise(pair[0], logs[0])
		await exercise(pair[1], logs[1])
		for index in logs[0].size():
			expect(logs[1][index], logs[0][index])
		expect(logs[1].filter(func(it): return it[0] is String).size() >= 6, true)
		expect(pair[1].seen.keys(), pair[0].seen.keys())
		expect(pair[1].finished.get_connections().size(), 1)
	expect(capture_buses().is_empty(), false)


func copies_and_handlers():
	add_bus("Effects")
	var node = player(beep(200), Vector3.ONE, {"bus": "Effects", "max_polyphony": 3})
	var copies = []
	var copy = func():
		var scene = PackedScene.new()
		scene.pack(node)
		copies.append_array([node.duplicate(), scene.instantiate()])
	var order = []
	node.finished.connect(copy)
	node.finished.connect(order.append.bind("once"), CONNECT_ONE_SHOT)
	var lower = func():
		order.append("always")
		node.volume_db -= 1
	for count in 2:
		node.finished.connect(lower, CONNECT_REFERENCE_COUNTED)
	for shot in 3:
		node.play()
		await wait(2 / fps)
		copy.call()
	await wait(0.3)
	expect([order, node.volume_db], [["once", "always", "always", "always"], -3.0])
	node.finished.disconnect(lower)
	expect(node.finished.is_connected(lower), true)
	expect(copies.size(), 12)
	for it in copies:
		expect([it.bus, it.attenuation_model, it.panning_strength], [&"Effects", 0, 1.0])
		it.free()

	# A handler may start the player again, or another, or free it.
	var other = player(beep(200), Vector3.ONE)
	node.finished.disconnect(copy)
	node.finished.connect(other.play)
	node.finished.connect(node.play, CONNECT_ONE_SHOT)
	other.finished.connect(node.queue_free)
	node.play()
	await wait(0.5)
	expect([is_instance_valid(node), stat("adopted"), stat("sounds")], [false, 0, 0])


func buses():
	var without = AudioServer.generate_bus_layout()
	add_bus("Quiet")
	AudioServer.set_bus_volume_db(AudioServer.get_bus_index("Quiet"), -20)
	var with_quiet = AudioServer.generate_bus_layout()
	var node = player(loop_of(tones([200])), Vector3(0, 0, -20))
	node.play()
	await hold("Master", 0.3)
	node.bus = "Quiet"
	await hold("Quiet", 0.3)
	AudioServer.set_bus_layout(without)
	await hold("removed", 0.3)
	AudioServer.set_bus_layout(with_quiet)
	await hold("restored", 0.3)
	expect(node.bus, &"Quiet")


func given_back():
	two_rooms(0)
	var holder = add(Node3D.new())
	var node = player(loop_of(tones([200])), Vector3(5, 0, 0), {"unit_size": 5}, Scripted.new())
	node.reparent(holder)
	node.play()
	var manager = PropagationManager
	var switches = {
		"setting": func(is_on): manager.adopt_players = is_on,
		"group": func(is_on): holder.call("remove_from_group" if is_on else "add_to_group", IGNORE),
		"stopped manager": func(is_on): manager.set_physics_process(is_on),
	}
	for label in switches:
		await hold("adopted", 0.3)
		switches[label].call(false)
		await span(label, 0.3)
		expect([stat("adopted"), node.process_physics_priority], [0, 0])
		switches[label].call(true)
		await span(label + " again", 0.3)
		expect(stat("adopted"), 1)
	var parent = manager.get_parent()
	parent.remove_child(manager)
	await hold("no manager", 0.3)
	parent.add_child(manager)
	await hold("manager again", 0.3)


func overriding_area():
	add_bus("Cave")
	AudioServer.set_bus_volume_db(AudioServer.get_bus_index("Cave"), -6)
	var area = add(boxed(Area3D.new(), Vector3.ONE), Vector3(5, 0, 0))
	area.name = "Grotto"
	area.audio_bus_name = "Cave"
	area.audio_bus_override = true
	return area


func areas():
	two_rooms(0)
	var area = overriding_area()
	var node = player(loop_of(tones([200])), Vector3(5, 0, 0), {"unit_size": 5, "area_mask": 1})
	await wait(0.1)
	node.play()
	await hold("in the area", 0.3)
	expect(stat("adopted"), 0)
	area.audio_bus_override = false
	await hold("override off", 0.3)
	expect(stat("adopted"), 1)
	area.audio_bus_override = true
	await hold("override on", 0.3)


func lit_pixels():
	await wait(0.2)
	RenderingServer.force_draw()
	var picture = get_viewport().get_texture().get_image()
	picture.save_png("res://out/label.png")
	var count = 0
	for index in picture.get_width() * picture.get_height():
		var color = picture.get_pixel(index % picture.get_width(), index / picture.get_width())
		count += int(color.g > 0.6 and color.s < 0.1)
	return count


func area_label():
	var area = overriding_area()
	camera.rotation_degrees.y = -90
	camera.fov = 25
	PropagationManager.debug_draw = true
	var node = player(loop_of(tones([200])), Vector3(5, 0, 0), {"autoplay": true, "area_mask": 1})
	area.audio_bus_override = false
	var unlabelled = await lit_pixels()
	area.audio_bus_override = true
	expect(await lit_pixels() > unlabelled + 200, true)
	node.free()
	OS.delay_msec(300)
	await wait(0.1)


func sensors_and_visualizer():
	two_rooms(1)
	var sensor = add(HearingSensor3D.new(), Vector3(-1, 0, 0))
	var visualizer = add(SoundVisualizer3D.new())
	var heard = []
	sensor.heard.connect(func(source, _result): heard.append(source))
	var settings = {"name": "Gun", "max_polyphony": 4, "metadata/category": "gunfire"}
	var node = player(tones([200]), Vector3(5, 0, 0), settings)
	for shot in 3:
		node.play()
		await wait(0.2)
	expect(heard, [node, node, node])
	expect(visualizer.get_indicators().map(func(it): return it.category), [&"gunfire"])
	node.stop()
	heard.clear()
	animation_for(node, beep(200), 0.3).play("shot")
	await wait(0.2)
	expect(heard, [])
	await wait(0.3)
	expect(heard, [node])


func bad_input():
	player(loop_of(tones([200])), Vector3(0, 0, -10), {"autoplay": true})
	await hold("before", 0.3)
	var settings = {"name": "Labelled", "autoplay": true, "metadata/priority": "high"}
	player(loop_of(tones([900])), Vector3(0, 0, -10), settings)
	for property in ["unit_size", "max_db", "attenuation_filter_db"]:
		player(loop_of(tones([900])), Vector3(0, 0, -10), {property: NAN, "autoplay": true})
	var broken = player(AudioStreamGenerator.new(), Vector3.ONE, {"name": "Broken"})
	broken.play()
	for frame in 8000:
		broken.get_stream_playback().push_frame(Vector2(NAN, 0))
	await hold("after", 0.3)


## Pauses a polyphonic player in each of the frames in which its older playback may end.
func paused_as_one_ends():
	for frames in range(8, 14):
		var node = player(tones([200]), Vector3.ONE, {"max_polyphony": 2})
		var ends = []
		node.finished.connect(ends.append.bind(true))
		node.play(0.75)
		await wait(5 / fps)
		node.play(0.5)
		await wait(frames / fps)
		node.stream_paused = true
		await wait(0.1)
		node.stream_paused = false
		await wait(0.1)
		expect(stat("adopted"), 1)
		await wait(0.6)
		expect([ends.size(), node.has_stream_playback()], [2, false])
