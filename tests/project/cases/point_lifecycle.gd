extends "res://rig.gd"


func hum(hertz, at, settings = {}):
	return sound(looped(tones([hertz])), at, settings)


func teleport():
	for storey in 4:
		room(Vector3(0, 3 * storey, 0)).name = "Floor%d" % storey
		hum(200 * (storey + 1), Vector3(0, 3 * storey, -1))
	await hold("before")
	camera.reparent($Floor3, false)
	await span("jump", 1)
	await hold("after")


func game_areas():
	row(2)
	hum(200, Vector3(5, 0, 0), {"unit_size": 5})
	await hold("alone")
	add_bus("Captured")
	AudioServer.set_bus_mute(AudioServer.get_bus_index("Captured"), true)
	var trigger = add(boxed(Area3D.new(), Vector3.ONE * 20))
	trigger.audio_bus_override = true
	trigger.audio_bus_name = "Captured"
	add(boxed(RigidBody3D.new(), Vector3.ONE), Vector3(0, 0, 2)).gravity_scale = 0
	await hold("with an area and a crate")


func viewports():
	PropagationManager.max_listeners = 1
	row(2)
	hum(200, Vector3(5, 0, 2), {"unit_size": 5})
	await hold("main")
	var views = [viewport("Player1", Vector3.ZERO), viewport("Player2", Vector3(6, 0, 0))]
	var level = get_children().slice(1)
	camera.free()
	for order in [[0, 1], [1, 0]]:
		for index in order:
			add_child(views[index])
		await hold("player %d first" % (order[0] + 1))
		views.map(remove_child)
	views[1].free()
	views[0].own_world_3d = true
	add_child(views[0])
	for node in level:
		node.reparent(views[0])
	add(Camera3D.new(), Vector3(6, 0, 0))
	await hold("own world")
	expect(PropagationManager.query(Vector3(5, 0, 2), Vector3.ZERO).portals.size(), 1)
	views[0].audio_listener_enable_3d = false
	await wait(1)
	await hold("no listener")


func paused():
	var source = door(row(2)[1], 1)
	hum(200, Vector3(5, 0, 0), {"unit_size": 5})
	hum(700, Vector3(0, 0, -1), {"process_mode": Node.PROCESS_MODE_ALWAYS})
	await fade_through_a_pause(source)
	get_tree().paused = true
	await wait(0.1)
	source.open_progress = 0
	await wait(0.1)
	get_tree().paused = false
	await span("shut during a pause", 0.5)


func buses():
	door(row(2)[1], 0)
	add_bus("Effects")
	var source = sound(looped(tones([200, 10000])), Vector3(5, 0, 0), {"bus": "Effects"})
	await hold("plain")
	var saved = AudioServer.generate_bus_layout()
	AudioServer.set_bus_solo(AudioServer.get_bus_index("Effects"), true)
	await hold("soloed")
	source.stop()
	await wait(0.1)
	AudioServer.set_bus_solo(AudioServer.get_bus_index("Effects"), false)
	expect(range(AudioServer.bus_count).any(AudioServer.is_bus_solo), false)
	source.play()
	AudioServer.set_bus_volume_db(AudioServer.get_bus_index("Effects"), -10)
	await hold("lowered")
	AudioServer.set_bus_mute(AudioServer.get_bus_index("Effects"), true)
	await hold("muted")
	AudioServer.set_bus_layout(saved)
	await span("restored", 1)
	AudioServer.set_bus_layout(AudioBusLayout.new())
	await span("emptied", 1)
	add_bus("Later")
	AudioServer.set_bus_volume_db(AudioServer.get_bus_index("Later"), -20)
	source.bus = "Later"
	await hold("later bus")


func churn():
	var builder = load("res://level.gd").new()
	var stream = noise()
	var live = AudioStreamPlaylist.new()
	live.stream_count = 1
	live.set_list_stream(0, stream)
	builder.door(builder.row(2)[1], 0.5)
	builder.sound(stream, Vector3(5, 0, 0))
	builder.sound(live, Vector3(1, 0, 0))
	builder.add(HearingSensor3D.new())
	builder.add(Camera3D.new()).current = true
	var level = pack(builder)
	var empty = pack(Node.new())
	# Changing scene frees the current one, which must not be the test runner.
	get_tree().current_scene = null
	var totals = []
	for times in [5, 50]:
		for batch in times / 5:
			var sources = []
			for index in 100:
				sources.append(sound(stream if index % 10 else live, Vector3.ONE * index))
			await wait(0.1)
			sources.map(func(source): source.queue_free())
		await visit(level, empty, times, stream)
		totals.append(counts())
	expect(totals[1], totals[0])
	expect([stat("voices"), stat("sounds")], [0, 0])


func visit(level, empty, times, stream):
	var start = now()
	for change in times:
		get_tree().change_scene_to_packed(level)
		await wait(0.05)
		PropagationManager.play_at(stream, Vector3(0, 0, -2 - 300 * (change % 2)))
		await wait(0.05)
	spans.changing = [start, now()]
	get_tree().change_scene_to_packed(empty)
	await wait(0.1)
	await span("after", 1.5)


func instanced_in_every_order():
	var far = room(Vector3(-6, 0, 0))
	hum(200, far.position, {"unit_size": 6}).reparent(far)
	var scenes = [pack(far), pack(room(Vector3.ZERO)), pack(portal(Vector3(-3, 0, 0)))]
	for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]:
		var nodes = scenes.map(func(scene): return scene.instantiate())
		nodes[2].base_transmission = 0.5
		for index in order:
			add_child(nodes[index])
			await wait(0.1)
		await hold("joined %d%d%d" % order, 0.5)
		nodes[0].queue_free()
		await span("fading %d%d%d" % order, 0.5)
		nodes[1].free()
		nodes[2].free()


func quit_while_playing():
	var stream = noise()
	for index in 30:
		sound(stream, Vector3.ONE * index)
	sound(AudioStreamGenerator.new(), Vector3.ONE)
	PropagationManager.play_at(stream, Vector3.ONE)
	for tick in 30:
		await get_tree().physics_frame
	expect(stat("voices"), 32)
	sound(AudioStreamGenerator.new(), Vector3.ONE)


## A thread stands in for a long mix by holding the audio lock, while the sound changes bus.
func change_bus_during_a_mix():
	add_bus("Effects")
	var node = sound(looped(noise()), Vector3.ONE)
	await wait(0.2)
	var sends = func():
		return range(AudioServer.bus_count).map(func(bus): return AudioServer.get_bus_send(bus))
	var has_begun = Semaphore.new()
	var mix = func():
		AudioServer.lock()
		var before = sends.call()
		has_begun.post()
		OS.delay_msec(500)
		var is_unchanged = sends.call() == before
		AudioServer.unlock()
		return is_unchanged
	var mixer = Thread.new()
	mixer.start(mix)
	has_begun.wait()
	node.bus = "Effects"
	await wait(0.2)
	expect(mixer.wait_to_finish(), true)
	expect(sends.call().count(&"Effects"), 1)
