extends "res://solids.gd"
## Speaker layouts, mix rates and the listener's left and right.


## Sounds and a bed's window pass the far side of every speaker, in steps of 0.004°.
## Godot's panning gives NaN only for some roundings of such a direction, so many sounds are used.
func turning():
	row(1)
	bed(noise())
	sound(looped(noise()), Vector3(0, 0, -2), {"panning_strength": 0.7, "allow_reverb_send": true})
	for index in 24:
		var at = Vector3(0, 0, -1 - 0.07 * index).rotated(Vector3.UP, 0.00001 * index)
		sound(looped(noise()), at, {"panning_strength": 0.7, "volume_db": -20})
	sound(looped(noise()), Vector3(2, 1, 2))
	await wait(0.5)
	for eighth in 8:
		for step in range(-6, 7):
			camera.rotation_degrees.y = 45 * eighth + 0.004 * step
			await wait(2 / fps)
	notes.peak_db = AudioServer.get_bus_peak_volume_left_db(0, 0)


func mirrored():
	var stream = looped(tones([200]))
	stream.loop_end = 47999
	var mount = add(Node3D.new())
	camera.reparent(mount)
	camera.rotation_degrees = Vector3(10, 25, 0)
	var scales = [Vector3(-1, 1, 1), Vector3(1, -1, 1), Vector3(2, 1, -3), -Vector3.ONE]
	for type in ["AudioStreamPlayer3D", "PropagatedSound3D"]:
		var node = add(ClassDB.instantiate(type), Vector3(3, 0, -1))
		node.stream = stream
		node.play()
		for index in scales.size():
			mount.scale = scales[index]
			await wait(0.2)
			await span("%s %d" % [type, index], 0.2)
		node.free()


## Captures this many seconds of audio, and saves them to a file.
func listen(capture, label, seconds):
	var frames = PackedVector2Array()
	while frames.size() < seconds * AudioServer.get_mix_rate():
		await get_tree().process_frame
		frames += capture.get_buffer(capture.get_frames_available())
	var file = FileAccess.open("res://out/%s.f32" % label, FileAccess.WRITE)
	file.store_buffer(frames.to_byte_array())


## The ALSA driver reads the project's mix rate again whenever it opens a device.
func changing_rate():
	expect(AudioServer.get_driver_name(), "ALSA")
	var capture = AudioEffectCapture.new()
	capture.buffer_length = 8
	AudioServer.add_bus_effect(0, capture)
	var zone = room(Vector3.ZERO, Vector3(20, 8, 12))
	zone.reverb_mode = AudioZone3D.REVERB_MODE_CUSTOM
	zone.reverb_profile = PropagationReverbProfile.new()
	zone.reverb_profile.decay_time = 0.8
	bed(tones([3000]), Vector3.ZERO)
	sound(looped(tones([2000])), Vector3(0, 0, -1))
	var hiss = sound(looped(noise()), Vector3(6, 0, 0), {"allow_reverb_send": true})
	# The audio lags the ticks here, so a faint sound stops the reverb from being released early.
	sound(looped(tones([5000])), Vector3(6, 0, 0), {"allow_reverb_send": true, "volume_db": -50})
	await wait(1)
	for rate in [16000, 64000]:
		ProjectSettings.set_setting("audio/driver/mix_rate", rate)
		AudioServer.output_device = "a device at %d Hz" % rate
		while AudioServer.get_mix_rate() != rate:
			await get_tree().process_frame
		capture.clear_buffer()
		hiss.play()
		await listen(capture, "change %d" % rate, 1.5)
		hiss.stop()
		await listen(capture, "tail %d" % rate, 1.2)
