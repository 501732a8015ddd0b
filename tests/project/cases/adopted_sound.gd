extends "res://players.gd"
## How Godot's own players sound once they are adopted.

const IN_THE_OPEN = [
	[Vector3(1, 0, -1), {}],
	[Vector3(3, -4, 1), {"volume_db": -12}],
	[Vector3(-14, 0, -14), {}],
	[Vector3(60, 10, 0), {"volume_db": 6, "panning_strength": 3}],
	[Vector3(4, 0, 4), {"volume_db": 30, "max_db": -6, "attenuation_filter_db": -10}],
	[Vector3(-9, 0, 0), {"attenuation_model": 1, "unit_size": 4, "max_distance": 15}],
	[Vector3(0, 0, -6), {"emission_angle_enabled": true, "attenuation_filter_cutoff_hz": 1500}],
]
const CALLERS = ["ready", "process", "physics", "awaited", "twice", "animation", "later key"]

var caller = Caller.new()


func _ready():
	add_child(caller)


func in_the_open():
	var stream = chord()
	notes.count = IN_THE_OPEN.size()
	for index in IN_THE_OPEN.size():
		for kind in ["plain", "adopted", "converted"]:
			PropagationManager.adopt_players = kind == "adopted"
			var node = PropagatedSound3D.new() if kind == "converted" else AudioStreamPlayer3D.new()
			player(stream, IN_THE_OPEN[index][0], IN_THE_OPEN[index][1], node)
			node.set("use_distance_filter", true)
			camera.rotation.y = 0
			node.play()
			await wait(0.4)
			expect(stat("adopted"), int(kind == "adopted"))
			await span("%s %d" % [kind, index], 0.4)
			await get_tree().physics_frame
			spans["%s %d turning" % [kind, index]] = [now(), now() + 1]
			for tick in 60:
				camera.rotation.y += TAU / 60
				await get_tree().physics_frame
			node.free()
			await wait(0.3)


## Plays a one-shot in the next room, in one of the ways that a game may.
func shoot(how, is_scripted, stream):
	var node = Scripted.new() if is_scripted else AudioStreamPlayer3D.new()
	var settings = {"name": "Shot", "attenuation_filter_db": 0, "autoplay": how == "ready"}
	player(stream, Vector3(5, 0, 0), settings, node)
	await get_tree().process_frame
	await get_tree().process_frame
	var animator = animation_for(node, stream, 0.1 if how == "later key" else 0.0)
	match how:
		"process", "physics":
			caller.due[how] = node.play
		"awaited":
			await get_tree().physics_frame
			node.play()
		"twice":
			node.play()
			caller.due.physics = node.play
		"animation", "later key":
			animator.play("shot")
	for tick in 24:
		await get_tree().physics_frame
	animator.free()
	node.free()


func behind_a_door():
	var door_source = two_rooms(1)
	var stream = beep(6000)
	await wait(0.1)
	for state in ["open", "shut"]:
		door_source.open_progress = int(state == "open")
		for how in CALLERS:
			for is_scripted in [false, true]:
				var start = now()
				await shoot(how, is_scripted, stream)
				spans["%s %s %s" % [state, how, is_scripted]] = [start, now()]


## In real time, Godot may mix at any point of a tick. A slow script makes sure that it does so
## between the players' usual turn and the manager's.
func behind_a_door_in_real_time():
	var slow = Caller.new()
	slow.process_physics_priority = 100
	add_child(slow)
	var stall = func(): slow.due.physics = OS.delay_msec.bind(13)
	get_tree().physics_frame.connect(stall)
	var capture = AudioEffectCapture.new()
	capture.buffer_length = 30
	AudioServer.add_bus_effect(0, capture)
	var door_source = two_rooms(1)
	var stream = beep(6000)
	for state in ["shut", "open"]:
		door_source.open_progress = int(state == "open")
		for how in CALLERS if state == "shut" else ["ready"]:
			for is_scripted in [false, true]:
				await shoot(how, is_scripted, stream)
		await get_tree().create_timer(0.3).timeout
		notes[state] = 0.0
		for frame in capture.get_buffer(capture.get_frames_available()):
			notes[state] = maxf(notes[state], frame.length()) if frame.is_finite() else 1e9
	get_tree().physics_frame.disconnect(stall)


func features():
	var clicks = synthesized(48000, func(index): return 16000 if index in range(600, 604) else 0)
	await wait(0.1)
	for label in ["near", "far", "far at once"]:
		var meters = 7 if label == "near" else 178.5
		var settings = {"unit_size": meters, "metadata/use_delay": label != "far at once"}
		var shot = player(clicks, Vector3(0, 0, -meters), settings)
		shot.play()
		await span(label, 0.8)
		shot.free()
		await wait(0.6)

	var node = player(loop_of(noise()), Vector3(4, 0, 0), {"attenuation_filter_db": 0})
	node.play()
	await hold("speakers", 0.5)
	PropagationManager.output_mode = PropagationManagerNode.OUTPUT_MODE_HEADPHONES
	await hold("headphones", 0.5)
	PropagationManager.output_mode = PropagationManagerNode.OUTPUT_MODE_SPEAKERS
	var wall = block(Vector3(2, 0, 0), Vector3(0.2, 200, 200))
	await hold("occluded", 0.5)
	node.set_meta("use_occlusion", false)
	await hold("not occluded", 0.5)
	wall.free()

	lined(Vector3.ZERO, Vector3(20, 8, 12), 0.05)
	for send in ["dry", "wet", "less wet"]:
		node.set_meta("allow_reverb_send", send != "dry")
		node.set_meta("reverb_send_db", -10 if send == "less wet" else 0)
		node.play()
		await wait(0.5)
		node.stop()
		await wait(0.15)
		await span(send, 0.3)
		await wait(4)


func streams():
	var door_source = two_rooms(1)
	var hum = loop_of(tones([200]))
	var kinds = {
		"randomizer": AudioStreamRandomizer.new(),
		"polyphonic": AudioStreamPolyphonic.new(),
		"generator": AudioStreamGenerator.new(),
		"interactive": AudioStreamInteractive.new(),
		"playlist": AudioStreamPlaylist.new(),
	}
	kinds.randomizer.add_stream(0, hum)
	kinds.generator.buffer_length = 3
	kinds.interactive.clip_count = 1
	kinds.interactive.set_clip_stream(0, hum)
	kinds.playlist.stream_count = 1
	kinds.playlist.set_list_stream(0, tones([200]))
	for kind in kinds:
		for state in ["open", "shut"]:
			door_source.open_progress = int(state == "open")
			var node = player(kinds[kind], Vector3(5, 0, 0), {"unit_size": 5})
			node.play()
			if kind == "polyphonic":
				node.get_stream_playback().play_stream(hum)
			for frame in 44100 if kind == "generator" else 0:
				node.get_stream_playback().push_frame(Vector2.ONE * 0.1 * sin(TAU * frame / 220.5))
			await wait(0.2)
			await span("%s %s" % [kind, state], 0.4)
			node.free()
			await wait(0.1)


## A pooled player is moved behind a shut door and played again while it is still sounding.
func reused():
	two_rooms(0)
	for polyphony in [1, 4]:
		var settings = {"attenuation_filter_db": 0, "max_polyphony": polyphony}
		var pool = AudioStreamRandomizer.new()
		pool.playback_mode = AudioStreamRandomizer.PLAYBACK_SEQUENTIAL
		pool.add_stream(0, tones([200]))
		pool.add_stream(1, tones([6000]))
		var node = player(pool, Vector3(1, 0, 0), settings)
		node.play()
		await span("here %d" % polyphony, 0.3)
		node.position.x = 5
		node.play()
		await span("next door %d" % polyphony, 0.5)
		node.free()
		await wait(0.2)


## Forty faint hums share four voices with loud beeps.
func over_the_budget():
	PropagationManager.max_sound_voices = 4
	var hum = loop_of(tones([200]))
	var settings = {"volume_db": -60, "autoplay": true, "attenuation_filter_db": 0}
	var hums = range(40).map(func(it): return player(hum, Vector3(it, 0, -10), settings))
	var shot = player(beep(2000), Vector3(0, 0, -10))
	await hold("hums", 0.3)
	expect([stat("adopted"), stat("sound_voices")], [40, 4])
	for label in ["full", "free"]:
		for index in 5:
			shot.play()
			await span("%s %d" % [label, index], 0.3)
		expect(hums.all(func(it): return it.playing), label == "full")
		hums.map(func(it): it.stop())
		await wait(0.2)
	expect(capture_buses().size(), 4)

	var faint = player(loop_of(tones([900])), Vector3(0, 0, -10), settings)
	PropagationManager.max_sound_voices = 1
	shot.stream = hum
	shot.play()
	await hold("by level", 0.3)
	faint.set_meta("priority", 1)
	await hold("by priority", 0.3)


func surround():
	var node = player(loop_of(tones([200])), Vector3(0, 0, -10))
	node.play()
	await wait(0.5)
	notes.centre = AudioServer.get_bus_peak_volume_left_db(0, 1)


## Four faint hums hold all four voices, while an animation plays short keys and shots are fired.
func waking_among_hums():
	PropagationManager.max_sound_voices = 4
	var settings = {"volume_db": -40, "autoplay": true}
	for index in 4:
		player(loop_of(tones([200])), Vector3(index, 0, -10), settings)
	var node = player(beep(2000), Vector3(0, 0, -10), {"name": "Steps"})
	await wait(0.3)
	for index in 5:
		node.play()
		await span("shot %d" % index, 0.3)
	var animator = animation_for(node, beep(2000), 0.4)
	animator.get_animation("shot").loop_mode = Animation.LOOP_LINEAR
	animator.play("shot")
	await wait(0.3)
	for index in 3:
		await span("key %d" % index, 0.55)


func far_and_moving():
	var tone = loop_of(tones([1010]))
	var flat = {"attenuation_filter_db": 0, "autoplay": true}
	var node = player(tone, Vector3(0, 0, -100), flat)
	create_tween().tween_property(node, "volume_db", -80, 0.25)
	await span("fade", 1)
	node.free()

	node = player(tone, Vector3(0, 0, -10), flat.merged({"attenuation_model": 3}))
	await wait(0.2)
	await walk("leaving", Vector3(0, 0, -70), 20, node)
	node.free()

	node = player(tone, Vector3(0, 0, -2), flat)
	await wait(0.5)
	camera.position.z = 98
	await wait(0.05)
	await span("after a cut", 0.5)


## A faint player leaves the tree while it plays, and comes back once a loud one has started.
func coming_back():
	var faint = player(loop_of(tones([2000])), Vector3(0, 0, -10), {"volume_db": -40})
	faint.attenuation_filter_db = 0
	faint.play()
	await hold("before", 0.3)
	remove_child(faint)
	await wait(0.3)
	player(loop_of(tones([200])), Vector3(0, 0, -10), {"autoplay": true})
	await wait(0.3)
	add_child(faint)
	await span("back", 0.3)
	await get_tree().create_timer(0.1).timeout
	AudioServer.set_bus_layout(AudioBusLayout.new())
	await span("new layout", 0.3)
