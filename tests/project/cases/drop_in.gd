extends "res://rig.gd"
## Each case does the same to an AudioStreamPlayer3D and to a PropagatedSound3D.

const CLASSES = ["AudioStreamPlayer3D", "PropagatedSound3D"]


func make(type, stream, at = Vector3(0, 0, -10), settings = {}):
	var node = ClassDB.instantiate(type)
	node.stream = stream
	for key in settings:
		node.set(key, settings[key])
	return add(node, at)


func imported(kind):
	return load("res://tone." + kind)


func names():
	var plain = AudioStreamPlayer3D.new()
	var ours = PropagatedSound3D.new()
	for property in ClassDB.class_get_property_list(CLASSES[0], true):
		if not property.usage & PROPERTY_USAGE_GROUP:
			expect([property.name, property.name in ours], [property.name, true])
			var same = ours.get(property.name) == plain.get(property.name)
			expect([property.name, same], [property.name, true])
	for method in ClassDB.class_get_method_list(CLASSES[0], true):
		var count = ours.get_method_argument_count(method.name)
		expect(
			[method.name, ours.has_method(method.name), count],
			[method.name, true, method.args.size()]
		)
	for constant in ClassDB.class_get_integer_constant_list(CLASSES[0], true):
		var values = CLASSES.map(
			func(type): return ClassDB.class_get_integer_constant(type, constant)
		)
		expect(
			[ClassDB.class_has_integer_constant(CLASSES[1], constant), values[1]], [true, values[0]]
		)

	var changed = {
		"stream": imported("ogg"),
		"attenuation_model": 2,
		"volume_db": 60.0,
		"unit_size": 0.37,
		"max_db": -3.0,
		"pitch_scale": 1.25,
		"autoplay": true,
		"max_distance": 40.0,
		"max_polyphony": 3,
		"panning_strength": 2.0,
		"area_mask": 6,
		"playback_type": 2,
		"emission_angle_enabled": true,
		"emission_angle_degrees": 20.0,
		"emission_angle_filter_attenuation_db": -30.0,
		"attenuation_filter_cutoff_hz": 900.0,
		"attenuation_filter_db": -5.0,
		"doppler_tracking": 2,
		"parameters/looping": true,
	}
	for key in changed:
		plain.set(key, changed[key])
	ResourceSaver.save(pack(plain), "res://plain.tscn")
	var text = FileAccess.get_file_as_string("res://plain.tscn").replace(CLASSES[0], CLASSES[1])
	FileAccess.open("res://ours.tscn", FileAccess.WRITE).store_string(text)
	ours.free()
	ours = load("res://ours.tscn").instantiate()
	for key in changed:
		expect(ours.get(key), changed[key])
	var again = pack(ours).instantiate()
	expect([again.get_class(), again.get("parameters/looping")], [CLASSES[1], true])
	again.free()


func falloff():
	var stream = looped(tones([100]))
	stream.loop_end = 47999
	var variants = [
		{},
		{"unit_size": 2, "max_db": -4, "volume_db": 9, "max_distance": 120, "panning_strength": 1.7}
	]
	for type in CLASSES:
		for model in 4:
			for variant in variants.size():
				for meters in [1, 2, 5, 10, 30, 100]:
					var node = make(type, stream, Vector3(0.6, 0, -0.8) * meters, variants[variant])
					node.attenuation_model = model
					node.play()
					await wait(0.1 + meters / 343.0)
					await span("%s %d %d %d" % [type, model, variant, meters], 0.1)
					node.free()
					await wait(meters / 343.0)


## Compares the state and the signals that a script sees after each call.
func states():
	var seen = {}
	for type in CLASSES:
		var node = make(type, tones([200]), Vector3(0, 0, -80))
		var trace = []
		node.finished.connect(func(): trace.append("finished"))
		var steps = [
			node.play.bind(0.25),
			node.set_stream_paused.bind(true),
			node.set_stream_paused.bind(false),
			node.seek.bind(0.0),
			get_tree().set_pause.bind(true),
			get_tree().set_pause.bind(false),
			remove_child.bind(node),
			add_child.bind(node),
			node.get_name,
			node.get_name,
			node.seek.bind(0.5),
			node.set_playing.bind(true),
			node.stop,
			node.play,
			node.set_stream.bind(noise()),
			node.play,
			node.set_stream_paused.bind(true),
			node.seek.bind(1.5),
			node.set_stream_paused.bind(false),
			get_tree().set_pause.bind(true),
			node.seek.bind(0.0),
			get_tree().set_pause.bind(false),
			node.stop,
		]
		for step in steps:
			step.call()
			await wait(0.25)
			var seconds = snappedf(node.get_playback_position(), 0.25)
			trace.append([node.playing, node.stream_paused, node.has_stream_playback(), seconds])
		node.play(2)
		trace.append(
			[node.playing, node.get_playback_position(), node.get_stream_playback() != null]
		)
		node.free()
		seen[type] = trace
	expect(seen[CLASSES[1]], seen[CLASSES[0]])
	expect(seen[CLASSES[1]].count("finished"), 1)


func animate(node, type, path, keys):
	var animation = Animation.new()
	var track = animation.add_track(type)
	animation.track_set_path(track, NodePath(str(node.name) + path))
	for time in keys:
		if type == Animation.TYPE_AUDIO:
			animation.audio_track_insert_key(track, time, keys[time])
		else:
			animation.track_insert_key(track, time, keys[time])
			animation.value_track_set_update_mode(track, Animation.UPDATE_DISCRETE)
	animation.length = 2
	var player = AnimationPlayer.new()
	player.add_animation_library("", AnimationLibrary.new())
	player.get_animation_library("").add_animation("a", animation)
	add_child(player)
	player.play("a")
	return player


## Waits until the mixer's blocks line up with a frame, so that two spans can be compared.
func rest(node):
	node.stop()
	await wait(0.1)
	while Engine.get_process_frames() % 16:
		await wait(1 / fps)


func performances():
	var tone = tones([200])
	var generator = AudioStreamGenerator.new()
	generator.mix_rate = 48000
	generator.buffer_length = 2
	var interactive = AudioStreamInteractive.new()
	interactive.clip_count = 2
	for clip in 2:
		interactive.set_clip_name(clip, "clip%d" % clip)
		interactive.set_clip_stream(clip, imported("ogg") if clip else tones([400]))
	interactive.add_transition(-1, -1, 0, 1, 3, 0.1)
	for type in CLASSES:
		var node = make(type, tone, Vector3(1, 0, -1), {"unit_size": 1.5, "name": type})
		node.attenuation_filter_db = 0
		await rest(node)
		node.play()
		create_tween().tween_property(node, "volume_db", -30, 1)
		await span(type + " tween", 1.2)
		await rest(node)
		node.volume_linear = 1

		node.max_polyphony = 2
		node.stream = noise()
		spans[type + " polyphony"] = [now(), now() + 1.5]
		for shot in 3:
			node.play(shot * 2)
			node.play(shot * 2)
			# Godot starts a sound on a block, and this is a whole number of blocks.
			await wait(32 / fps)

		await rest(node)
		node.stream = tone
		var player = animate(node, Animation.TYPE_VALUE, ":playing", {0.2: true, 0.8: false})
		await span(type + " value track", 1)
		player.free()
		await rest(node)
		player = animate(node, Animation.TYPE_AUDIO, "", {0.2: tone, 0.7: tones([900])})
		await span(type + " audio track", 2.2)
		player.free()

		await rest(node)
		node.stream = generator
		node.play()
		var playback = node.get_stream_playback()
		for frame in 48000:
			playback.push_frame(Vector2.ONE * 0.1 * sin(frame * 0.05))
		await span(type + " generator", 1.2)

		await rest(node)
		node.stream = interactive
		node.play()
		spans[type + " interactive"] = [now(), now() + 1.2]
		await wait(0.5)
		node.set("parameters/switch_to_clip", "clip1")
		await wait(0.7)

		for kind in ["ogg", "mp3"]:
			node.stream = imported(kind)
			for looping in [false, true]:
				await rest(node)
				node.set("parameters/looping", looping)
				node.play()
				await span("%s %s %s" % [type, kind, looping], 1.6)
				expect(node.playing, looping)
		node.free()
		await wait(0.2)


func cone_and_doppler():
	var stream = looped(tones([1000, 10000]))
	stream.loop_end = 47999
	for type in CLASSES:
		var node = make(
			type, stream, Vector3(0, 0, -2), {"emission_angle_enabled": true, "unit_size": 2}
		)
		node.play()
		await hold(type + " facing away", 0.5)
		node.rotation.y = PI
		await hold(type + " facing", 0.5)
		node.doppler_tracking = 2
		node.attenuation_model = 3
		node.position.z = -60
		await wait(0.5)
		spans[type + " approaching"] = [now() + 0.5, now() + 1.5]
		for tick in 1.6 * fps:
			await get_tree().physics_frame
			node.position.z += 30 / fps
		node.free()


func extremes():
	var seen = {}
	var parent = add(Node3D.new())
	parent.scale = Vector3(4, 1, 0.5)
	for type in CLASSES:
		var node = make(type, noise())
		node.reparent(parent, false)
		node.rotation.y = 0.7
		var child = add(Node3D.new(), Vector3.ONE, node)
		seen[type] = [node.global_transform, child.global_position]
		for pitch in [0.002, 40.0]:
			node.pitch_scale = pitch
			node.stream = looped(tones([20 if pitch > 1 else 20000]))
			node.stream.loop_end = 47999
			node.play()
			await wait(0.3)
			await span("%s %s" % [type, pitch], 0.5)
			seen[type].append(snappedf(node.pitch_scale, 0.001))
		node.free()
	expect(seen[CLASSES[1]], seen[CLASSES[0]])


func treble():
	for type in CLASSES:
		var node = make(type, noise(), Vector3(0, 0, -20))
		node.play()
		await hold(type + " at 20 m")
		node.free()
