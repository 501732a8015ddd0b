extends "res://cases/budgets.gd"
## One huge node or file, which is read in portions or by a worker.


func rooms_of(baker):
	var rooms = baker.get_children().filter(func(it): return it is AudioZone3D and not it.outdoors)
	return rooms.map(func(it): return it.position)


func visible_shed(primitive, is_indexed, flags = 0, crates = 3000):
	var tool = SurfaceTool.new()
	tool.begin(primitive)
	var far = range(crates).map(
		func(index): return [Vector3(20, 0, index / 300.0), Vector3.ONE / 2]
	)
	for box in shell_boxes(Vector3(6, 4, 6), 1) + far:
		var faces = faces_of(box)
		for first in range(0, faces.size(), 3):
			# Repeated corners keep a strip's triangles apart, and wound the same way.
			var is_strip = primitive == Mesh.PRIMITIVE_TRIANGLE_STRIP
			for corner in [0, 0, 0, 1, 2, 2] if is_strip else [0, 1, 2]:
				tool.set_normal(Vector3.UP)
				tool.set_tangent(Plane(Vector3.RIGHT, 1))
				tool.add_vertex(faces[first + corner])
	if is_indexed:
		tool.index()
	var shed = add(MeshInstance3D.new())
	shed.mesh = tool.commit(null, flags)
	return shed


func expect_one_room(label, level):
	var baker = add(AudioZoneBaker3D.new())
	baker.cell_size = 0.5
	baker.bake_async()
	expect([label, await baker.bake_finished], [label, true])
	await tick()
	var rooms = rooms_of(baker)
	expect(
		[label, rooms.size(), PropagationManager.get_zone_at(Vector3.ZERO).outdoors],
		[label, 1, false]
	)
	baker.free()
	baker = add(AudioZoneBaker3D.new())
	baker.cell_size = 0.5
	baker.bake()
	var is_same = func(it): return rooms.any(func(other): return other.distance_to(it) < 0.01)
	expect([label, rooms_of(baker).map(is_same)], [label, [true]])
	baker.free()
	level.free()


func huge_nodes():
	for kind in ["grid", "mesh", "boxes"]:
		await expect_one_room(kind, large_shed(kind))
	var script = GDScript.new()
	script.source_code = "extends GridMap\nvar data = []"
	script.reload()
	var scripted = large_shed("grid")
	scripted.set_script(script)
	await expect_one_room("a grid whose script has data", scripted)
	await expect_one_room("visible", visible_shed(Mesh.PRIMITIVE_TRIANGLES, false))
	await expect_one_room("indexed", visible_shed(Mesh.PRIMITIVE_TRIANGLES, true))
	await expect_one_room("strip", visible_shed(Mesh.PRIMITIVE_TRIANGLE_STRIP, true))
	var compress = Mesh.ARRAY_FLAG_COMPRESS_ATTRIBUTES
	var imported = visible_shed(Mesh.PRIMITIVE_TRIANGLES, true, compress)
	expect(imported.mesh.surface_get_format(0) & compress, compress)
	await expect_one_room("compressed", imported)
	var detailed = visible_shed(Mesh.PRIMITIVE_TRIANGLES, true, 0, 20_000)
	expect(detailed.mesh.surface_get_array_len(0) > 1 << 16, true)
	await expect_one_room("long indices", detailed)
	await lines_are_no_walls()


func lines_are_no_walls():
	var lines = ImmediateMesh.new()
	lines.surface_begin(Mesh.PRIMITIVE_LINES)
	for box in shell_boxes(Vector3(6, 4, 6), 1):
		for corner in faces_of(box):
			lines.surface_add_vertex(corner + Vector3.LEFT * 20)
	lines.surface_end()
	var shed = visible_shed(Mesh.PRIMITIVE_TRIANGLES, false)
	add(MeshInstance3D.new(), Vector3.ZERO, shed).mesh = lines
	await expect_one_room("lines", shed)


## Each node is the first to be read, and far too large to be read in the call that starts the bake.
func freed_while_read():
	for kind in ["grid", "mesh", "boxes", "shapes", "door"]:
		var doomed = large_shed("boxes" if kind in ["shapes", "door"] else kind)
		if kind == "door":
			doomed.add_to_group("audio_door")
		var level = add(Node3D.new())
		doomed.reparent(level)
		for box in shell_boxes(Vector3(3, 2.5, 3), 0.5):
			block(box[0] + Vector3.FORWARD * 20, box[1], StaticBody3D.new(), level)
		var baker = add(AudioZoneBaker3D.new(), Vector3.ZERO, level)
		baker.cell_size = 0.5
		baker.bake_async()
		for node in doomed.get_children() if kind == "shapes" else [doomed]:
			node.free()
		expect([kind, await baker.bake_finished, rooms_of(baker).size()], [kind, true, 1])
		await tick()
		level.free()


## A loop that turns at the file's last frame gives the samples in the order that its mode asks for.
func loops_that_turn():
	var wav = AudioStreamWAV.new()
	wav.format = AudioStreamWAV.FORMAT_8_BITS
	wav.mix_rate = roundi(AudioServer.get_mix_rate())
	wav.data = range(100)
	wav.loop_begin = 20
	wav.loop_end = 100
	var orders = {
		AudioStreamWAV.LOOP_PINGPONG: range(100) + range(98, 20, -1) + range(20, 100),
		AudioStreamWAV.LOOP_BACKWARD: range(99, 19, -1) + range(99, 19, -1)
	}
	for mode in orders:
		wav = wav.duplicate()
		wav.loop_mode = mode
		var source = bed(wav)
		var players = func():
			var all = PropagationManager.find_children("*", "AudioStreamPlayer3D", true, false)
			return all.filter(func(it): return it.playing and it.get_playback_position() > 0)
		await until("a voice", func(): return players.call().size() == 1)
		var stream = players.call()[0].stream
		# Godot's resampler is two frames late.
		var frames = Array(mixed(stream, 0, orders[mode].size() + 2).slice(2))
		expect(frames.map(func(it): return roundi(it.x * 128)), orders[mode])
		source.free()
		await until("silence", func(): return players.call().is_empty())
