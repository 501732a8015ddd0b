extends "res://solids.gd"
## Binaural sound. A direction is given in degrees to the left and upwards, as in a SOFA file.


func wear(is_worn):
	PropagationManager.output_mode = (
		PropagationManagerNode.OUTPUT_MODE_HEADPHONES
		if is_worn
		else PropagationManagerNode.OUTPUT_MODE_SPEAKERS
	)


func toward(left, up = 0):
	var raised = Vector3.FORWARD.rotated(Vector3.RIGHT, deg_to_rad(up))
	return raised.rotated(Vector3.UP, deg_to_rad(left))


func white_noise():
	seed(1)
	return looped(synthesized(48000, func(_index): return randi_range(-6000, 6000)))


func measure(node, label, direction, seconds):
	node.position = direction
	await wait(0.2)
	await span(label, seconds)


func directions():
	var node = sound(white_noise(), Vector3.FORWARD)
	await measure(node, "speakers", Vector3.FORWARD, 1)
	wear(true)
	for left in [0, 30, 60, 90, 180]:
		await measure(node, str(left), toward(left), 1)
	await measure(node, "overhead", Vector3.UP, 1)
	# A spiral covers the sphere evenly.
	var start = now()
	for step in 600:
		node.position = toward(step * 6, rad_to_deg(asin(step / 300.0 - 1)))
		await wait(1 / fps)
	spans.sphere = [start, now()]


func circling():
	wear(true)
	var node = sound(looped(tones([200])), Vector3.FORWARD)
	node.stream.loop_end = 0
	node.play()
	spans.circling = [1, 5]
	for step in 5.5 * fps:
		node.position = toward(360 * step / fps)
		await wait(1 / fps)


## A point sound, a bed and a tail each come from the left, while the mode is switched.
func switching():
	outdoors()
	room(Vector3.ZERO)
	portal(Vector3(3, 0, 0))
	lined(Vector3(-13, 2.5, 0), Vector3(20, 8, 12), 0.05)
	portal(Vector3(-3, 0, 0))
	for kind in ["sound", "bed", "tail"]:
		for stream in [looped(tones([200])), looped(noise())]:
			var label = "%s %s" % [kind, "tone" if stream.get_length() < 2 else "noise"]
			var node
			if kind == "bed":
				node = bed(stream, Vector3(-13, 0, 0))
			elif kind == "sound":
				node = sound(stream, Vector3.LEFT)
			else:
				node = sound(stream, Vector3(-4, 0, 5), {"allow_reverb_send": true, "unit_size": 5})
			await wait(3)
			var start = now()
			for is_worn in [false, true, false]:
				wear(is_worn)
				await wait(0.1)
				await span("%s %s" % [label, is_worn], 0.8)
			spans[label] = [start, now()]
			node.free()
			await wait(1)


func sofa_files():
	wear(true)
	var node = sound(white_noise(), Vector3.FORWARD)
	for file in ["", "head.sofa", "missing.sofa", "pink.wav", "", "pink.wav"]:
		PropagationManager.hrtf_path = "res://" + file if file else ""
		await measure(node, "file " + file, toward(60), 0.8)
