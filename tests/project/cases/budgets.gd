extends "res://solids.gd"
## Large levels, against the clock. Their work is spread over ticks and threads.

const BEHIND = Vector3(0, 0, -6)


## Calls a function just after each tick of the manager.
class AfterTick:
	extends Node
	var action

	func _init(callable):
		action = callable
		process_physics_priority = 1 << 21

	func _physics_process(_delta):
		action.call()


func tick():
	await get_tree().physics_frame
	await get_tree().process_frame


## Waits for a condition, and fails if it takes 20 s.
func until(what, condition):
	var end = Time.get_ticks_msec() + 20_000
	while not condition.call():
		if Time.get_ticks_msec() > end:
			push_error("never: " + what)
			return
		await tick()


func level_of(source):
	var arrivals = source.get_arrivals()
	return arrivals[0].volume_db if arrivals else -200.0


func grid_of_blocks():
	var grid = built("grid", [])
	grid.clear()
	return grid


## A closed shed round the listener, as part of something that takes many ticks to copy.
func large_shed(kind):
	var boxes = shell_boxes(Vector3(6, 4, 6), 1)
	if kind == "grid":
		var grid = grid_of_blocks()
		for index in 40_000:
			grid.set_cell_item(Vector3i(index % 200 - 100, -3, floori(index / 200.0) - 100), 0)
		for index in 343:
			var cell = (
				Vector3i(index % 7, floori(index / 7.0) % 7, floori(index / 49.0))
				- Vector3i.ONE * 3
			)
			if cell.abs()[cell.abs().max_axis_index()] == 3:
				grid.set_cell_item(cell, 0)
		return grid
	var root = Node3D.new() if kind == "bodies" else StaticBody3D.new()
	var far = range(3000).map(func(index): return [Vector3(50 + index, 0, 0), Vector3.ONE / 2])
	if kind == "bodies":
		for box in far + boxes:
			block(box[0], box[1], StaticBody3D.new(), root)
		return add(root)
	if kind == "mesh":
		var faces = PackedVector3Array()
		for box in boxes:
			faces.append_array(faces_of(box))
		var one = faces_of(far[0])
		for index in 3000:
			faces.append_array(Transform3D(Basis(), Vector3.RIGHT * index) * one)
		var mesh = ConcavePolygonShape3D.new()
		mesh.set_faces(faces)
		return add(shaped(root, mesh))
	return built(kind, far + boxes, root)


func first_shot():
	for kind in ["mesh", "boxes", "grid", "bodies"]:
		var shed = large_shed(kind)
		await tick()
		var shot = sound(noise(), BEHIND)
		var rain = bed(noise())
		await until("a shot", func(): return not shot.get_arrivals().is_empty())
		expect([kind, shot.get_arrivals()[0].occlusion], [kind, 1.0])
		await until("rain", func(): return level_of(rain) > -200)
		for frame in 30:
			expect([kind, level_of(rain) < -10], [kind, true])
			await tick()
		expect([kind, occlusion(BEHIND, Vector3.ZERO)], [kind, 1.0])
		for node in [shed, shot, rain]:
			node.free()
		await wait(0.3)
		expect([kind, occlusion(BEHIND, Vector3.ZERO)], [kind, 0.0])


## No ray of a point sound passes these cells, so only polling can find them.
func large_grid_changes():
	var grid = large_shed("grid")
	var rain = bed(noise())
	await until("shelter", func(): return level_of(rain) > -200 and level_of(rain) < -10)
	expect(occlusion(BEHIND, Vector3.ZERO), 1.0)
	var walls = grid.get_used_cells().filter(func(cell): return cell.y > -3)
	for cell in walls:
		grid.set_cell_item(cell, -1)
	await until("open air", func(): return level_of(rain) > -2)
	for cell in walls:
		grid.set_cell_item(cell, 0)
	await until("shelter again", func(): return level_of(rain) < -10)


func large_level():
	var portals = row(600)
	var near = sound(noise(), Vector3(6, 0, 0))
	var far = sound(noise(), Vector3(6 * 80, 0, 0), {"unit_size": 100})
	var rain = bed(noise())
	await tick()
	expect([stat("zones") < 600, near.get_arrivals()[0].portals], [true, [portals[1]]])
	var is_loaded = func():
		expect(level_of(rain) < -3, true)
		return stat("zones") == 601 and level_of(rain) > -200 and stat("sound_voices") == 2
	await until("the level", is_loaded)
	expect(far.get_arrivals()[0].portals.size(), 80)

	var more = range(600).map(func(index): return room(Vector3(6 * index, 0, 50)))
	await tick()
	expect(stat("zones") < 1201, true)
	expect(PropagationManager.get_zone_at(more[-1].position), more[-1])


## More portals change in every tick than can be read in one. The rest of the level must still load.
func restless_level():
	var portals = row(400)
	var far = sound(noise(), Vector3(6 * 80, 0, 0), {"unit_size": 100})
	var rain = bed(noise())
	var is_loaded = func():
		for each in portals:
			each.base_transmission = randf_range(0.999, 1)
		camera.position.z = randf()
		return stat("zones") == 401 and level_of(rain) > -200 and stat("sound_voices") == 1
	await until("the level", is_loaded)
	expect(far.get_arrivals()[0].portals.size(), 80)


func many_noises():
	var places = range(60).map(func(it): return Vector3(5 + it / 3.0, 0, 0).rotated(Vector3.UP, it))
	for index in 120:
		var wall = block(
			Vector3(4 + index / 6.0, 0, 0).rotated(Vector3.UP, index * 2.4), Vector3(3, 4, 0.3)
		)
		wall.rotation.y = index
	var heard = []
	for place in places:
		var ear = add(HearingSensor3D.new(), place)
		ear.threshold_db = -90
		ear.heard.connect(
			func(_source, result): heard.append([Engine.get_physics_frames(), place, result])
		)
	await tick()
	occlusion(Vector3.ZERO, BEHIND)
	await tick()
	var made = Engine.get_physics_frames()
	for index in 10:
		PropagationManager.emit_noise(Vector3.RIGHT * 0.2 * index, 0, null)
	await until("every noise", func(): return heard.size() == 600)
	expect([heard[-1][0] - made > 1, heard[-1][0] - made <= 16], [true, true])
	for index in heard.size():
		var result = heard[index][2]
		expect(result.source_position, Vector3.RIGHT * 0.2 * floori(index / 60.0))
		expect(index % 60 == 0 or result.distance >= heard[index - 1][2].distance, true)
		if index % 7 == 0:
			expect(
				result.gain_db,
				PropagationManager.query(result.source_position, heard[index][1]).gain_db
			)


func row_of_sheds(count):
	for index in count:
		for box in shell_boxes(Vector3(3, 2.5, 3), 0.5):
			block(box[0] + Vector3(index % 10, 0, floori(index / 10.0)) * 3.5, box[1])
	return add(AudioZoneBaker3D.new())


## Waits until a baker has placed some of its zones and not all.
func until_placing(baker):
	baker.bake_async()
	await until("placing", func(): return baker.get_child_count() > 0)
	expect(baker.is_baking(), true)


func large_bake():
	var baker = row_of_sheds(100)
	var endings = []
	baker.bake_finished.connect(endings.append)
	await until_placing(baker)
	baker.cancel()
	while baker.is_baking():
		expect([stat("zones"), endings], [0, []])
		await tick()
	await until("the zones", func(): return stat("zones") == 101)
	expect([endings, baker.get_child_count()], [[true], 101])

	baker.free()
	baker = add(AudioZoneBaker3D.new())
	await until_placing(baker)
	baker.get_child(-1).free()
	await until("the rest", func(): return not baker.is_baking())
	expect(baker.get_child_count(), 100)

	for child in baker.get_children():
		child.free()
	baker.bake_finished.connect(endings.append)
	await until_placing(baker)
	remove_child(baker)
	await until("an end", func(): return endings == [true, false] and stat("zones") == 0)

	baker.free()
	baker = add(AudioZoneBaker3D.new())
	await until_placing(baker)
	baker.free()
	room(Vector3.ZERO)
	await until("only that room", func(): return stat("zones") == 1)


func mixed(stream, seconds, count):
	var playback = stream.instantiate_playback()
	playback.start(seconds)
	return playback.mix_audio(1, count)


## The stream that loops a WAV gives the samples that Godot does, and then the first of them again.
func wav_formats():
	var stereo = AudioStreamWAV.new()
	stereo.format = AudioStreamWAV.FORMAT_16_BITS
	stereo.stereo = true
	stereo.mix_rate = roundi(AudioServer.get_mix_rate())
	stereo.data = tones([300, 1700]).data
	stereo.save_to_wav("res://stereo.wav")
	var formats = [{}, {"force/8_bit": true}, {"compress/mode": 1}, {"compress/mode": 2}]
	for options in formats + formats.map(func(it): return it.merged({"force/mono": true})):
		var wav = AudioStreamWAV.load_from_file("res://stereo.wav", options)
		var source = bed(wav)
		var players = func():
			var all = PropagationManager.find_children("*", "AudioStreamPlayer3D", true, false)
			return all.filter(func(it): return it.playing and it.get_playback_position() > 0)
		await until("a voice", func(): return players.call().size() == 1)
		var looping = players.call()[0].stream
		var frames = roundi(wav.get_length() * wav.mix_rate)
		var twice = mixed(looping, 0, 2 * frames)
		var pairs = [
			[twice, mixed(wav, 0, 20_000)], [twice.slice(frames + 2), twice.slice(2, frames)]
		]
		if wav.format != AudioStreamWAV.FORMAT_IMA_ADPCM:
			pairs.append([mixed(looping, 0.25, 6000), mixed(wav, 0.25, 6000)])
		for pair in pairs:
			var errors = range(pair[1].size()).map(
				func(it): return pair[0][it].distance_to(pair[1][it])
			)
			expect(
				[options, errors.max() < 1e-4, pair[1][1010].length() > 0.01], [options, true, true]
			)
		source.free()
		await until("silence", func(): return players.call().is_empty())


func wall_with_no_node():
	var source = sound(looped(noise()), BEHIND)
	await wait(0.5)
	var shape = BoxShape3D.new()
	shape.size = Vector3(200, 200, 0.2)
	var body = PhysicsServer3D.body_create()
	PhysicsServer3D.body_set_mode(body, PhysicsServer3D.BODY_MODE_STATIC)
	PhysicsServer3D.body_add_shape(body, shape.get_rid(), Transform3D(Basis(), BEHIND / 2))
	PhysicsServer3D.body_set_space(body, get_world_3d().space)
	# The sound is read just after each tick, which is when its voice was steered.
	var occlusions = []
	var probe = AfterTick.new(func(): occlusions.append(source.get_arrivals()[0].occlusion))
	await until("the wall", func(): return source.get_arrivals()[0].occlusion == 1)
	add_child(probe)
	var walk = create_tween().tween_property(camera, "position:x", 3, 3)
	await walk.finished
	probe.free()
	expect([occlusions.size() > 100, occlusions.min()], [true, 1.0])
	PhysicsServer3D.free_rid(body)
	await until("no wall", func(): return source.get_arrivals()[0].occlusion == 0)


## The level of what Master plays in the next half second.
func captured_db(capture):
	capture.clear_buffer()
	await until("audio", func(): return capture.get_frames_available() >= 24_000)
	var power = 0.0
	for frame in capture.get_buffer(24_000):
		power += frame.length_squared() / 48_000
	return linear_to_db(power) / 2


func interrupted_solver():
	var capture = AudioEffectCapture.new()
	capture.buffer_length = 2
	AudioServer.add_bus_effect(0, capture)
	var source = door(row(2)[1], 1)
	ground()
	block(Vector3(4.5, 0, 0.7), Vector3(0.3, 3, 2))
	await navigation()
	var hum = sound(looped(tones([500])), Vector3(7, 0, 1))
	for interrupts in [false, true]:
		var probe = AfterTick.new(func(): return interrupts and hum.get_playback_position())
		add_child(probe)
		for progress in [0, 1]:
			var swing = create_tween().set_parallel()
			swing.tween_property(source, "open_progress", progress, 0.5)
			swing.tween_property(camera, "position:z", progress - 1, 0.5)
			await get_tree().create_timer(2).timeout
			notes["%s, %s" % [["shut", "open"][progress], interrupts]] = await captured_db(capture)
		probe.free()
	# A world and its navigation map are freed while the thread may be using them.
	for turn in 20:
		var view = viewport("Other", Vector3.ZERO)
		view.own_world_3d = true
		add_child(view)
		block(BEHIND / 2, Vector3(3, 3, 0.2), StaticBody3D.new(), view)
		sound(noise(), BEHIND).reparent(view)
		await wait(0.1)
		await get_tree().physics_frame
		view.queue_free()
