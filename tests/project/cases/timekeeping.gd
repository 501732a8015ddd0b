extends "res://rig.gd"
## A virtual sound, which is out of range and has no voice, must keep time with Godot's player.

const CLASSES = ["AudioStreamPlayer3D", "PropagatedSound3D"]


## A two-second sweep that starts at 600 Hz and rises 600 Hz a second, so its pitch shows the
## playback position.
func sweep(loop_mode):
	var sample_at = func(index):
		var time = index / 24000.0
		return 3000 * sin(TAU * (600 * time + 300 * time * time))
	var stream = synthesized(24000, sample_at)
	stream.loop_mode = loop_mode
	stream.loop_begin = 6000
	stream.loop_end = 47000
	return stream


func far_away(type, stream, from = 0.0):
	var node = ClassDB.instantiate(type)
	node.stream = stream
	node.max_distance = 20
	add(node, Vector3(0, 0, -50)).play(from)
	return node


func coming_back():
	var plays = {
		"slow": [AudioStreamWAV.LOOP_DISABLED, 0.25, 0],
		"fast": [AudioStreamWAV.LOOP_FORWARD, 1.3, 0],
		"ping-pong": [AudioStreamWAV.LOOP_PINGPONG, 1, 0],
		"backward": [AudioStreamWAV.LOOP_BACKWARD, 1, 0],
		"from past the end": [AudioStreamWAV.LOOP_FORWARD, 1, 2.9],
	}
	for play in plays:
		var stream = sweep(plays[play][0])
		AudioServer.playback_speed_scale = plays[play][1]
		for type in CLASSES:
			var label = "%s %s" % [type, play]
			camera.position.z = 0
			var node = far_away(type, stream, plays[play][2])
			var start = now()
			node.finished.connect(func(): notes[label] = now() - start)
			await wait(3)
			camera.position.z = -49
			await wait(0.2)
			await span(label, 0.1)
			await wait(5 if play == "slow" else 0)
			node.free()
			await wait(0.1)


## An IMA ADPCM stream keeps a player of its own while it has no voice. That player must follow
## pitch_scale too.
func pitched_live_stream():
	var stream = AudioStreamWAV.load_from_file("res://pink.wav", {"compress/mode": 1})
	expect(stream.format, AudioStreamWAV.FORMAT_IMA_ADPCM)
	var node = far_away(CLASSES[1], stream)
	node.pitch_scale = 2
	await wait(1)
	notes.position = node.get_playback_position()


## Stalls the main thread just before or after a change, as loading a pause menu does. It runs in
## real time, and compares Godot's player with a PropagatedSound3D.
func stalls_round_a_change():
	var changes = {
		"pause": func(node): node.stream_paused = true,
		"pitch": func(node): node.pitch_scale = 0.25,
		"tree": func(_node): get_tree().paused = true,
	}
	for label in changes:
		for is_first in [true, false]:
			var nodes = CLASSES.map(func(type): return far_away(type, noise()))
			await get_tree().create_timer(0.3).timeout
			OS.delay_msec(0 if is_first else 800)
			nodes.map(changes[label])
			OS.delay_msec(800 if is_first else 0)
			await get_tree().create_timer(0.7).timeout
			var times = nodes.map(func(node): return node.get_playback_position())
			notes["%s, first %s" % [label, is_first]] = times[1] - times[0]
			get_tree().paused = false
			nodes.map(func(node): node.free())
	await get_tree().create_timer(0.5).timeout


## This runs in real time. Godot drops the physics ticks of a frame that takes too long.
func stalls():
	var nodes = CLASSES.map(func(type): return far_away(type, noise()))
	await get_tree().create_timer(0.5).timeout
	for stall in [900, 250, 250, 250]:
		OS.delay_msec(stall)
		await get_tree().process_frame
	OS.delay_msec(700)
	var late = far_away(CLASSES[1], noise())
	await get_tree().physics_frame
	await get_tree().physics_frame
	notes.late = late.get_playback_position()
	await get_tree().create_timer(1).timeout
	# The driver mixes in bursts, so the position of Godot's player is averaged over many readings.
	notes.behind = 0.0
	for reading in 30:
		await get_tree().physics_frame
		notes.behind += (nodes[0].get_playback_position() - nodes[1].get_playback_position()) / 30
	notes.position = nodes[0].get_playback_position()
	nodes[0].stop()
	await get_tree().create_timer(0.5).timeout
