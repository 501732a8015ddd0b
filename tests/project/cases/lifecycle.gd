extends "res://rig.gd"


func paused():
	var source = door(row(1)[0], 1)
	bed(tones([200]))
	bed(tones([700])).process_mode = Node.PROCESS_MODE_ALWAYS
	await fade_through_a_pause(source)


func buses():
	door(row(1)[0], 0)
	var source = bed(tones([200, 10000]))
	await hold("plain")
	var saved = AudioServer.generate_bus_layout()
	AudioServer.set_bus_volume_db(AudioServer.get_bus_index("Ambience"), -10)
	await hold("lowered")
	AudioServer.set_bus_mute(AudioServer.get_bus_index("Ambience"), true)
	await hold("muted")

	var count = AudioServer.bus_count
	AudioServer.set_bus_layout(saved)
	await span("restored", 1)
	expect(AudioServer.bus_count, count)
	AudioServer.set_bus_layout(AudioBusLayout.new())
	await span("emptied", 1)

	add_bus("Weather")
	AudioServer.set_bus_volume_db(AudioServer.get_bus_index("Weather"), -20)
	source.bus = "Weather"
	await hold("later bus")
	source.stream = tones([900])
	source.bus = "Master"
	await span("new stream and bus", 0.5)


func churn():
	var builder = load("res://level.gd").new()
	var stream = noise()
	builder.door(builder.row(2)[0], 0.5)
	builder.bed(stream)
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
				sources.append(bed(stream))
			await wait(0.1)
			sources.map(func(source): source.queue_free())
		await visit(level, empty, times)
		totals.append(counts())
	expect(totals[1], totals[0])
	expect(stat("voices"), 0)


func visit(level, empty, times):
	var start = now()
	for change in times:
		get_tree().change_scene_to_packed(level)
		await wait(0.1)
	spans.changing = [start, now()]
	get_tree().change_scene_to_packed(empty)
	await wait(0.5)
	await span("after", 0.5)


func instanced_in_every_order():
	var far = room(Vector3(-6, 0, 0))
	bed(tones([200])).reparent(far)
	far.get_child(1).position = Vector3.ZERO
	var scenes = [pack(far), pack(room(Vector3.ZERO)), pack(portal(Vector3(-3, 0, 0)))]
	for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]]:
		var nodes = scenes.map(func(scene): return scene.instantiate())
		for index in order:
			add_child(nodes[index])
			await wait(0.1)
		await hold("joined %d%d%d" % order, 0.5)
		nodes[0].queue_free()
		await span("fading %d%d%d" % order, 1)
		nodes[1].free()
		nodes[2].free()


func quit_while_playing():
	PropagationManager.max_ambient_emitters = 32
	outdoors()
	var stream = noise()
	for index in 32:
		bed(stream).volume_db = -20
	for tick in 30:
		await get_tree().physics_frame
	expect(stat("voices"), 32)
