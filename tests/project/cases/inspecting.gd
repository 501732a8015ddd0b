extends "res://solids.gd"


## Adds the scene that the preceding editor case saved.
func open_edited():
	return add(load("res://edited.tscn").instantiate())


func edited():
	open_edited()
	await wait(0.2)
	var ask = func(listener): return PropagationManager.query(Vector3(-1, 1.5, -2), listener)
	var heard = ask.call(Vector3(7, 1.5, -2))
	notes = {"total": heard.total_db, "cutoff": heard.cutoff_hz, "occlusion": heard.occlusion}
	# The heat map has 0.2 m cells, and reaches 3 m past the rooms.
	var plan = Image.load_from_file(ProjectSettings.globalize_path("res://out/plan.png"))
	var legend = Image.load_from_file(ProjectSettings.globalize_path("res://out/legend.png"))
	notes.worst = 0
	for cell in plan.get_width() * plan.get_height() / 7:
		var at = Vector2i(cell * 7 % plan.get_width(), cell * 7 / plan.get_width())
		var level = ask.call(Vector3(-5.9 + 0.2 * at.x, 1.5, -5.9 + 0.2 * at.y)).total_db
		var shown = read_off(legend, plan.get_pixelv(at))
		notes.worst = maxf(notes.worst, absf(clampf(level, -60, 0) - shown))


func read_off(legend, color):
	var misses = range(legend.get_width()).map(
		func(x):
			var miss = legend.get_pixel(x, 0) - color
			return Vector3(miss.r, miss.g, miss.b).length()
	)
	return lerpf(-60, 0, misses.find(misses.min()) / (misses.size() - 1.0))


func heard():
	var level = open_edited()
	level.get_node("Camera").make_current()
	await hold("rain")
	level.get_node("Window").base_transmission = 0
	level.get_node("Camera").rotate_y(PI)
	level.get_node("Machine").play()
	await hold("machine")


func found():
	var findings = PropagationManager.check_level()
	return findings.map(func(it): return [it.node, " ".join(it.message.split(" ").slice(0, 4))])


func checking():
	var portals = row(3)
	expect(found(), [])
	var twin = portal(Vector3(3, 0, 0.1))
	var attic = room(Vector3(0, 9, 0))
	var mute = sound(null, Vector3.ZERO, {"autoplay": false})
	mute.autoplay = true
	var expected = [
		[twin, "It is in the"], [attic, "It has no opening,"], [mute, "It has no audio"]
	]
	expect(found(), expected)
	[twin, attic, mute].map(func(node): node.free())
	get_node("Room2").position.x += 1
	expect(found(), [[get_node("Room2"), "It has no opening,"], [portals[2], "There is a gap"]])
	get_node("Room2").position.x -= 3
	get_node("Room2").priority = 1
	portals[2].zone_a = get_node("Room1")
	portals[2].zone_b = get_node("Room2")
	expect([portals[2], "The level jumps by"] in found(), true)


func monitor(label):
	return Performance.get_custom_monitor("Audio Propagation/" + label)


func monitors():
	row(2)
	block(Vector3(1, 0, 0), Vector3(0.2, 3, 2))
	has_reverb = true
	sound(looped(noise()), Vector3(6, 0, 0))
	bed(noise())
	await wait(1.5)
	for frame in 60:
		await wait(1 / fps)
	expect(
		[monitor("Voices"), monitor("Sounds"), monitor("Reverbs")],
		[2.0, 1.0, 1.0 * stat("reverbs")]
	)
	expect(monitor("Rays per Tick") > 0 and monitor("Solve Time (ms)") > 0, true)
	expect(monitor("Slowest Solve (ms)") > monitor("Solve Time (ms)"), true)


## Returns how many pixels of the screen are close to this colour, and their mean position.
func pixels_of(color):
	RenderingServer.force_draw()
	var image = get_viewport().get_texture().get_image()
	var count = 0
	var sum = Vector2.ZERO
	for y in image.get_height():
		for x in image.get_width():
			var miss = image.get_pixel(x, y) - color
			if Vector3(miss.r, miss.g, miss.b).length() < 0.08:
				count += 1
				sum += Vector2(x, y)
	return [count, sum / maxi(count, 1)]


func debug_layers():
	row(2)
	block(Vector3(1.5, 0, -0.5), Vector3(0.2, 3, 2))
	sound(looped(noise()), Vector3(6, 0, 1))
	camera.position = Vector3(-2, 0, 1)
	camera.rotation_degrees.y = -90
	await wait(0.5)
	var colors = [Color.WHITE, Color(0.1, 0.9, 0.65), Color(1, 0.6, 0.85), Color(1, 0.35, 0.1)]
	var shown = func(): return colors.map(func(color): return pixels_of(color)[0] > 0)
	PropagationManager.debug_draw = true
	for layer in 4:
		PropagationManager.debug_layers = 1 << layer
		await wait(0.1)
		expect(shown.call(), range(4).map(func(other): return other == layer))
	PropagationManager.debug_draw = false
	await wait(0.1)
	expect(shown.call(), [false, false, false, false])
