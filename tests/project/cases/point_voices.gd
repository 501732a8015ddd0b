extends "res://rig.gd"


## A muffled shot on the right and a clear one on the left take turns on the only voice.
func one_voice():
	PropagationManager.max_sound_voices = 1
	door(row(2)[1], 0)
	var stream = tones([200, 8000])
	var muffled = sound(stream, Vector3(5, 0, 0), {"autoplay": false, "unit_size": 5})
	var clear = sound(stream, Vector3(-2, 0, 0), {"autoplay": false, "unit_size": 2})
	await wait(0.2)
	muffled.play()
	await span("first muffled", 0.5)
	clear.play()
	await span("stealing", 0.5)
	await wait(0.6)
	muffled.play()
	await span("reused muffled", 1.1)
	clear.play()
	await span("reused clear", 1.1)


## A stream that plays 300 Hz for a second, then 600 Hz, then 900 Hz.
func rising():
	var stream = tones([300])
	stream.data += tones([600]).data + tones([900]).data
	return stream


func thousands():
	var stream = rising()
	var finished = []
	for index in 2000:
		var source = sound(
			stream, Vector3(index * 100, 0, -1), {"max_distance": 5000, "use_delay": false}
		)
		source.finished.connect(func(): finished.append(now()))
	var start = now()
	await wait(1.5)
	expect([stat("sounds"), stat("sound_voices")], [2000, 32])
	camera.position.x = 150000
	await span("resumed", 2)
	expect([finished.size(), stat("sounds"), stat("voices")], [2000, 0, 0])
	notes.finished = [finished.min() - start, finished.max() - start]
	expect(PropagationManager.find_children("*", "AudioStreamPlayer3D", true, false), [])


func randomizer():
	var pool = AudioStreamRandomizer.new()
	for hertz in [300, 900]:
		pool.add_stream(-1, tones([hertz]))
	var source = sound(pool, Vector3(0, 0, -1), {"autoplay": false})
	for mode in [
		AudioStreamRandomizer.PLAYBACK_RANDOM_NO_REPEATS, AudioStreamRandomizer.PLAYBACK_SEQUENTIAL
	]:
		pool.playback_mode = mode
		for shot in 6:
			source.play()
			await wait(0.05)
			await span("%d %d" % [mode, shot], 0.2)
	pool.remove_stream(1)
	pool.random_pitch = 1.5
	pool.random_volume_offset_db = 6
	seed(4)
	source.play()
	var start = now()
	await span("before", 0.15)
	PropagationManager.max_sound_voices = 0
	await wait(0.3)
	expect(stat("voices"), 0)
	PropagationManager.max_sound_voices = 1
	await wait(0.1)
	await span("after", 0.1)
	PropagationManager.max_sound_voices = 0
	await source.finished
	notes.seconds = now() - start


## A stream that cannot seek must keep playing silently while it has no voice.
func live_without_a_voice():
	door(row(2)[1], 0)
	var synchronized = AudioStreamSynchronized.new()
	synchronized.stream_count = 1
	synchronized.set_sync_stream(0, rising())
	PropagationManager.max_sound_voices = 0
	var source = sound(synchronized, Vector3(5, 0, 0), {"unit_size": 5})
	var start = now()
	await span("voiceless", 1.2)
	PropagationManager.max_sound_voices = 1
	await wait(0.2)
	await span("voiced", 0.5)
	await source.finished
	notes.seconds = now() - start


## Nearby animated characters have polyphonic streams that play nothing. Those must not hold voices.
func idle_polyphonic_streams():
	PropagationManager.max_sound_voices = 1
	var near = sound(AudioStreamPolyphonic.new(), Vector3(0, 0, -1))
	sound(looped(tones([200])), Vector3(0, 0, -10))
	await hold("idle")
	near.get_stream_playback().play_stream(tones([900]))
	await wait(0.4)
	await span("playing", 0.5)


func one_shots():
	door(row(2)[1], 0)
	for zone in find_children("*", "AudioZone3D", false, false):
		zone.reverb_mode = AudioZone3D.REVERB_MODE_OFF
	add_bus("Effects")
	AudioServer.set_bus_volume_db(AudioServer.get_bus_index("Effects"), -10)
	var stream = tones([200])
	sound(stream, Vector3(5, 0, 0), {"unit_size": 10, "volume_db": -6})
	await span("node", 1.5)
	PropagationManager.play_at(looped(stream), Vector3(5, 0, 0), -6)
	await span("play_at", 1.5)
	PropagationManager.play_at(stream, Vector3(5, 0, 0), -6, "Effects")
	await span("on a bus", 0.5)
	get_tree().paused = true
	await span("paused", 1)
	get_tree().paused = false
	await span("resumed", 1)
	# This shot takes half a second to arrive, and its node is freed as soon as it emits finished.
	camera.position.y = 100
	var shot = sound(stream, Vector3(0, 100, -171.5), {"unit_size": 171.5})
	shot.finished.connect(shot.queue_free)
	await span("freed", 2)
	expect(stat("sounds"), 0)


## Each sound takes 0.3 s to arrive, and its node is changed while the end of it is still in flight.
func reused_nodes():
	var stream = tones([200])
	var far = Vector3(0, 0, -100)
	var source = sound(stream, far, {"unit_size": 100, "volume_db": -40})
	await wait(0.5)
	source.stop()
	source.volume_db = 0
	await span("turned up", 0.2)
	await wait(0.5)
	source.volume_db = -40
	source.play(0.8)
	await source.finished
	source.position = Vector3.FORWARD
	await span("moved", 0.5)
	source.position = far
	source.play()
	await wait(0.2)
	source.queue_free()
	await span("freed", 0.5)

	get_tree().paused = true
	source = sound(stream, far, {"unit_size": 100, "process_mode": Node.PROCESS_MODE_ALWAYS})
	await source.finished
	source.queue_free()
	await span("freed in a pause", 0.25)


## A script swaps the level, while a preview viewport has its own World3D and no listener.
func one_shot_in_a_new_scene():
	var preview = SubViewport.new()
	preview.own_world_3d = true
	add_child(preview)
	add(HearingSensor3D.new(), Vector3.ZERO, preview)
	var levels = [Node.new(), Node.new()]
	await wait(0.1)
	get_tree().root.add_child(levels[0])
	get_tree().current_scene = levels[0]
	await wait(0.1)
	levels[0].queue_free()
	PropagationManager.play_at(tones([200]), Vector3(0, 0, -10))
	get_tree().root.add_child(levels[1])
	get_tree().current_scene = levels[1]
	await wait(0.2)
	await span("heard", 0.5)


func curve():
	var drawn = Curve.new()
	drawn.add_point(Vector2(0, 1), 0, 0, Curve.TANGENT_LINEAR, Curve.TANGENT_LINEAR)
	drawn.add_point(Vector2(1, 0), 0, 0, Curve.TANGENT_LINEAR, Curve.TANGENT_LINEAR)
	var source = sound(looped(tones([200])), Vector3(0, 0, -20), {"attenuation_curve": drawn})
	await hold("25 m")
	source.max_distance = 40
	await hold("40 m")
	drawn.set_point_value(1, 1)
	await hold("edited")
	source.max_distance = 19
	await hold("beyond")


func bad_input():
	var good = sound(looped(tones([200])), Vector3(0, 0, -1))
	await hold("before")
	var bad = sound(looped(tones([900])), Vector3(0, 0, -1), {"name": "Bad", "volume_db": -INF})
	var empty = sound(null, Vector3.ZERO, {"name": "Empty"})
	var selfish = AudioStreamRandomizer.new()
	selfish.add_stream(0, selfish)
	spans.during = [now(), now() + 0.5]
	for tick in 30:
		for property in ["volume_db", "unit_size", "max_db", "pitch_scale", "max_distance"]:
			bad.set(property, [NAN, INF, 1e30][tick % 3])
		bad.position.x = NAN
		bad.play(NAN)
		for stream in [
			AudioStreamWAV.new(), AudioStreamOggVorbis.new(), AudioStreamMP3.new(), selfish
		]:
			empty.stream = stream
			empty.play()
		PropagationManager.play_at(null, Vector3.ZERO)
		PropagationManager.play_at(AudioStreamGenerator.new(), Vector3.ZERO)
		PropagationManager.play_at(good.stream, Vector3.INF)
		PropagationManager.play_at(good.stream, Vector3.ZERO, NAN)
		await wait(1 / fps)
	selfish.remove_stream(0)
	expect(empty.playing, false)
