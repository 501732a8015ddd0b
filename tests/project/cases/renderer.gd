extends "res://solids.gd"
## The addon's own mixing of point sounds: its buses, its timing and its directions.


func bus_names():
	return range(AudioServer.bus_count).map(AudioServer.get_bus_name)


func click():
	return synthesized(48000, func(index): return 16000 if index < 4 else 0)


func few_buses():
	row(1)
	add_bus("Steps")
	add_bus("Speech")
	var before = bus_names()
	var stream = looped(noise())
	var sounds = []
	for index in 32:
		var settings = {"bus": before[-1 - index % 2], "allow_reverb_send": true, "volume_db": -20}
		sounds.append(sound(stream, Vector3(0.1 * index - 1.5, 0, -2), settings))
	await hold("playing", 0.3)
	expect(stat("sound_voices"), 32)
	notes.added = AudioServer.bus_count - before.size()
	expect(bus_names().slice(0, before.size()), before)

	# A bus that the game adds later keeps its index too, when a bed and a sound move to it.
	var rain = bed(stream, Vector3.ZERO)
	await wait(0.2)
	add_bus("Later")
	var later = AudioServer.get_bus_index("Later")
	rain.bus = "Later"
	sounds.slice(16).map(func(node): node.free())
	sounds.slice(0, 16).map(func(node): node.bus = "Later")
	await wait(4)
	await span("moved", 0.3)
	expect(AudioServer.get_bus_index("Later"), later)
	AudioServer.set_bus_mute(later, true)
	await hold("muted", 0.3)
	notes.added_in_all = AudioServer.bus_count - before.size() - 1


func all_round():
	var stream = looped(tones([200]))
	stream.loop_end = 47999
	for type in ["AudioStreamPlayer3D", "PropagatedSound3D"]:
		var node = add(ClassDB.instantiate(type), Vector3(0, 0, -10))
		node.stream = stream
		node.play()
		for degrees in range(0, 360, 15):
			camera.rotation_degrees.y = degrees
			await wait(0.1)
			await span("%s %d" % [type, degrees], 0.1)
		node.free()
		await wait(0.1)


## A bang and a steady 100 Hz hum ring in one hall, on different buses.
func filtered_tail():
	lined(Vector3.ZERO, Vector3(20, 8, 12), 0.05)
	add_bus("Muffled")
	var bus = AudioServer.get_bus_index("Muffled")
	sound(looped(tones([100])), Vector3(-5, 0, 0), {"allow_reverb_send": true})
	var settings = {"allow_reverb_send": true, "bus": "Muffled", "autoplay": false, "unit_size": 10}
	var bang = sound(noise(), Vector3(5, 0, 0), settings)
	await wait(2)
	for label in ["plain", "quieter", "filtered"]:
		PropagationManager.reverb_volume_db = -10 if label == "quieter" else 0
		if label == "filtered":
			var filter = AudioEffectLowPassFilter.new()
			filter.cutoff_hz = 300
			AudioServer.add_bus_effect(bus, filter)
		bang.play()
		await wait(0.3)
		bang.stop()
		await wait(0.1)
		await span(label, 0.5)
		await wait(4)
	expect(stat("reverbs"), 1)


func even_clicks():
	var stream = click()
	for label in ["free", "full"]:
		if label == "full":
			var hum = looped(tones([200]))
			for index in 40:
				sound(hum, Vector3(index * 0.1, 0, -3), {"volume_db": -110, "unit_size": 100})
			PropagationManager.max_sound_voices = 4
			await wait(0.5)
			expect(stat("sound_voices"), 4)
		var node = sound(stream, Vector3(0, 0, -4), {"autoplay": false, "unit_size": 4})
		await get_tree().physics_frame
		var start = now()
		for shot in 20:
			node.play()
			for tick in 6:
				await get_tree().physics_frame
		spans[label] = [start, now() + 0.1]
		await wait(0.2)
		node.free()


## Each kind of stream makes one click, 2 m away and then 173.5 m away.
func delayed_streams():
	var kinds = ["file", "generator", "polyphonic", "synchronized"]
	for kind in kinds:
		for meters in [2, 173.5]:
			var streams = [
				click(),
				AudioStreamGenerator.new(),
				AudioStreamPolyphonic.new(),
				AudioStreamSynchronized.new()
			]
			streams[3].stream_count = 1
			streams[3].set_sync_stream(0, synthesized(480000, func(i): return 16000 * int(i < 40)))
			var settings = {"autoplay": false, "unit_size": meters}
			var node = sound(streams[kinds.find(kind)], Vector3(0, 0, -meters), settings)
			await wait(0.1)
			node.play()
			if kind == "generator":
				for frame in 4:
					node.get_stream_playback().push_frame(Vector2.ONE / 2)
			elif kind == "polyphonic":
				node.get_stream_playback().play_stream(streams[0])
			await span("%s %s" % [kind, "near" if meters == 2 else "far"], 0.8)
			node.free()
			await wait(0.6)


## The listener is 3 m from a wall that has a door at each end, with a sound behind the wall.
func two_doors():
	room(Vector3.ZERO, Vector3(6, 3, 12))
	room(Vector3(6, 0, 0), Vector3(6, 3, 12))
	portal(Vector3(3, 0, -4))
	portal(Vector3(3, 0, 4))
	camera.rotation_degrees.y = -90
	await wait(0.1)
	sound(click(), Vector3(5, 0, 0), {"unit_size": 30, "volume_db": 3})
	await span("click", 0.3)


func not_finite():
	lined(Vector3.ZERO, ROOM, 0.2)
	sound(looped(tones([200])), Vector3(0, 0, -1), {"allow_reverb_send": true})
	await hold("before")
	var settings = {"allow_reverb_send": true, "name": "Broken"}
	var playback = sound(AudioStreamGenerator.new(), Vector3.ONE, settings).get_stream_playback()
	for frame in 8000:
		playback.push_frame([Vector2(NAN, 0), Vector2.INF][frame / 4000])
	await span("during", 1)
	for frame in 20000:
		playback.push_frame(Vector2.ONE * 0.2 * sin(TAU * 900 * frame / 44100))
	await span("mended", 0.4)


## Notes the power of each channel of Master. Godot's recordings of surround sound are noise.
func meter(label):
	notes[label] = []
	for pair in AudioServer.get_bus_channels(0):
		notes[label].append(AudioServer.get_bus_peak_volume_left_db(0, pair))
		notes[label].append(AudioServer.get_bus_peak_volume_right_db(0, pair))


func surround():
	lined(Vector3.ZERO, Vector3(20, 8, 12), 0.05)
	var node = sound(looped(noise()), Vector3(0, 0, -2))
	for degrees in [-135, -90, -45, 0, 45, 90, 135]:
		camera.rotation_degrees.y = degrees
		await wait(0.2)
		meter(str(degrees))
	node.allow_reverb_send = true
	await wait(1)
	node.stop()
	await wait(0.2)
	meter("tail")
	node.free()
	await wait(8)
	PropagationManager.output_mode = PropagationManagerNode.OUTPUT_MODE_HEADPHONES
	bed(tones([200]), Vector3.ZERO)
	await wait(2)
	meter("bed on headphones")
