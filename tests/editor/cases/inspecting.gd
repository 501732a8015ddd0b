@tool
extends "../rig.gd"
## The house has two rooms along X, with a window on the left and a door between them.

const PINK = "res://pink.wav"
const MACHINE = Vector3(-1, 1.5, -2)
const LISTENER = Vector3(7, 1.5, -2)

var figures = {}


func house():
	await enable()
	add(AudioZone3D.new(), "Outside").outdoors = true
	for index in 2:
		var at = Vector3(6 * index, 1.5, 0)
		give_box(add(AudioZone3D.new(), ["Hall", "Study"][index], at), Vector3(6, 3, 6))
		var portal = add(AudioPortal3D.new(), ["Window", "Door"][index], at + Vector3.LEFT * 3)
		give_box(portal, Vector3(1, 2, 1)).rotation_degrees.y = 90
	var machine = add(PropagatedSound3D.new(), "Machine", MACHINE)
	machine.stream = load(PINK)
	machine.unit_size = 1
	add(AmbientSource3D.new(), "Rain", Vector3(0, 10, 0)).stream = machine.stream
	add(Camera3D.new(), "Camera", Vector3(0, 1.5, 0))


func rows():
	var table = {}
	for row in control("Breakdown").get_root().get_children():
		table[row.get_text(0)] = [row.get_text(1).to_float(), row.get_text(2)]
	return table


func try_door(label, progress):
	await select([level.get_node(label)])
	EditorInterface.get_inspector().find_child("TryDoor", true, false).value = progress
	await wait(0.4)


func save_figures():
	FileAccess.open("res://editor.json", FileAccess.WRITE).store_string(JSON.stringify(figures))


func why():
	await house()
	var door = level.get_node("Door")
	door.door_source = add(PortalDoorSource.new(), "Leaf")
	door.door_source.open_progress = 0.5
	give_box(add(StaticBody3D.new(), "Crate", Vector3(5.2, 1, -1.3)), Vector3(1, 2, 1.4))
	var before = saved()
	await select([level.get_node("Machine")])
	await choose("Why")
	camera().position = LISTENER
	control("Pin").button_pressed = true
	await wait(0.3)
	camera().position = Vector3(0, 30, 0)
	control("HeatMap").button_pressed = true
	await wait(0.3)
	while "%" in control("HeatMap").text:
		await wait(0.1)
	expect(control("Heading").text, "Machine, heard in Study")
	figures.rows = rows()
	control("Plan").texture.get_image().save_png("res://out/plan.png")
	control("Legend").texture.get_image().save_png("res://out/legend.png")
	save_figures()

	var machine = level.get_node("Machine")
	expect(rows().has("Emission angle"), false)
	machine.emission_angle_enabled = true
	machine.emission_angle_degrees = 1
	machine.emission_angle_filter_attenuation_db = -40
	await wait(0.4)
	var cone = rows()["Emission angle"][1]
	expect([cone.ends_with(" Hz"), rows()["Heard, with its volume and falloff"][1]], [true, cone])
	machine.emission_angle_enabled = false
	machine.emission_angle_degrees = 45
	machine.emission_angle_filter_attenuation_db = -12

	await try_door("Door", 0)
	expect(rows().get("Door (shut, on trial)"), [-20.0, "500 Hz"])
	await select([level.get_node("Rain")])
	expect(rows().keys().slice(0, 2), ["Window (open)", "6.0 m across Hall"])
	expect(saved(), before)
	door.closed_transmission = 0
	await wait(0.4)
	expect('Rain is silent in Study. "Door" lets nothing' in control("Heading").text, true)
	level.get_node("Rain").free()
	await wait(0.3)
	expect("Select a" in control("Heading").text, true)
	door.closed_transmission = 0.1
	saved()


## Notes the level of the left and right channels of the editor's output.
func listen(label):
	var capture = AudioEffectCapture.new()
	capture.buffer_length = 4
	await wait(1.5)
	AudioServer.add_bus_effect(0, capture)
	await wait(0.6)
	AudioServer.remove_bus_effect(0, 0)
	var frames = capture.get_buffer(capture.get_frames_available())
	var power = Vector2.ZERO
	for frame in frames:
		power += frame * frame / frames.size()
	figures[label] = [power.x, power.y].map(func(ear): return linear_to_db(ear + 1e-20) / 2)


func listening():
	await house()
	var before = saved()
	camera().transform = level.get_node("Camera").transform
	control("Listen").button_pressed = true
	await wait(2)
	# The buses are checked now, because listen() changes them when it adds its capture effect.
	expect(
		[AudioServer.bus_count, FileAccess.file_exists("res://default_bus_layout.tres")], [1, false]
	)
	await listen("rain")
	camera().rotate_y(PI)
	await listen("turned")
	await try_door("Window", 0)
	await listen("shut")
	await select([level.get_node("Machine")])
	await choose("Why")
	control("Play").pressed.emit()
	await listen("machine")
	control("Listen").button_pressed = false
	await listen("off")
	expect(saved(), before)
	save_figures()


## Each stream is 0.3 s long or less, and is heard 1.5 s after it starts only if it loops.
func listening_to_streams():
	await enable()
	var short = AudioStreamWAV.load_from_file(PINK)
	short.data = short.data.slice(0, 48000)
	var pool = AudioStreamRandomizer.new()
	pool.add_stream(0, short)
	var playlist = AudioStreamPlaylist.new()
	playlist.stream_count = 1
	playlist.set_list_stream(0, short)
	control("Listen").button_pressed = true
	var streams = {
		"randomizer bed": pool,
		"playlist": playlist,
		"looping parameter": AudioStreamOggVorbis.load_from_file("res://short.ogg"),
	}
	for label in streams:
		var is_bed = label.ends_with("bed")
		var node = add(AmbientSource3D.new() if is_bed else PropagatedSound3D.new(), "Source")
		node.stream = streams[label]
		node.autoplay = true
		if label == "looping parameter":
			node.set("parameters/looping", true)
		await listen(label)
		node.free()
	await listen("none")
	save_figures()


## One of Godot's players stands where the machine does, with the study's door tried open and shut.
func adopted_player():
	await house()
	level.get_node("Rain").free()
	var player = add(AudioStreamPlayer3D.new(), "Radio", MACHINE)
	player.stream = load(PINK)
	var before = saved()
	camera().position = LISTENER
	await choose("Why")
	for progress in [1, 0]:
		await select([player])
		control("Play").pressed.emit()
		await try_door("Door", progress)
		await listen("open" if progress else "shut")
	expect(control("Heading").text, "Radio, heard in Study")
	expect(rows().keys().any(func(it): return it.begins_with("Distance filter")), true)
	expect([saved(), player.playing, AudioServer.bus_count], [before, false, 1])
	player.add_to_group("audio_propagation_ignore")
	await wait(0.4)
	expect("is not adopted" in control("Heading").text, true)
	save_figures()


func checking():
	await house()
	await choose("Check Level")
	expect(control("Findings").get_root().get_child_count(), 0)
	var attic = give_box(add(AudioZone3D.new(), "Attic", Vector3(0, 5, 0)), Vector3(6, 3, 6))
	level.get_node("Rain").stream = null
	await choose("Check Level")
	var found = control("Findings").get_root().get_children()
	expect(found.map(func(row): return row.get_text(0)), ["Rain", "Attic"])
	found[1].select(0)
	expect(EditorInterface.get_selection().get_selected_nodes(), [attic])
	attic.free()
	found[0].select(0)
	found[1].select(0)


## Follows docs/first-room.md.
func first_room():
	await enable()
	var turned = Vector3(0, 90, 0)
	for row in [
		["AudioZone3D", {"name": "Outside", "outdoors": true}],
		["AudioZone3D", {"name": "Hall"}],
		["AudioZone3D", {"name": "Study", "position": Vector3(6, 0, 0)}],
		[
			"AudioPortal3D",
			{"name": "Window", "position": Vector3(-3, 0, 0), "rotation_degrees": turned}
		],
		[
			"AudioPortal3D",
			{"name": "Door", "position": Vector3(3, 0, 0), "rotation_degrees": turned}
		],
		["AmbientSource3D", {"name": "Rain", "stream": load(PINK), "position": Vector3(0, 10, 0)}],
		["Camera3D", {"position": Vector3(0, 1.5, 0)}],
	]:
		var node = await create(row[0])
		expect(node.get_class(), row[0])
		for property in row[1]:
			node.set(property, row[1][property])
	for node in level.get_children():
		await expect_warning(node, [])
	control("Listen").button_pressed = true
	for place in [["outside", -8], ["hall", 0], ["study", 6]]:
		camera().transform = Transform3D(Basis(), Vector3(place[1], 1.5, 0))
		await listen(place[0])
	await try_door("Door", 0)
	await listen("shut")
	save_figures()

	level.get_node("Camera3D").position.x = 6
	var leaf = await create("PortalDoorSource")
	leaf.name = "Leaf"
	level.get_node("Door").door_source = leaf
	level.set_script(load("res://printed.gd"))
	saved()
