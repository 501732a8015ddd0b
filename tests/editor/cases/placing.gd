@tool
extends "../rig.gd"


func new_nodes():
	await enable()
	var empty = saved()
	var room = await create("AudioZone3D")
	expect(room.get_child(0).shape.size, Vector3(6, 3, 6))
	var with_room = saved()
	await undo()
	expect(saved(), empty)
	await undo(true)
	expect(saved(), with_room)

	(await create("AudioZone3D")).outdoors = true
	var door = await create("AudioPortal3D")
	door.position.z = 3
	for type in ["SoundVisualizer3D", "PropagatedSound3D", "HearingSensor3D", "AudioZoneBaker3D"]:
		expect((await create(type)).get_class(), type)
	await wait(0.5)
	for node in level.get_children():
		await expect_warning(node, [])
	expect([room.get_gizmos().size() > 0, door.get_gizmos().size() > 0], [true, true])

	room.get_child(0).free()
	var before = saved()
	await reopen()
	await select([level.get_child(0)])
	expect(saved(), before)


func mouse(at, is_pressed = null):
	var event = InputEventMouseMotion.new() if is_pressed == null else InputEventMouseButton.new()
	event.position = camera().unproject_position(at)
	if is_pressed == null:
		event.button_mask = MOUSE_BUTTON_MASK_LEFT
	else:
		event.button_index = MOUSE_BUTTON_LEFT
		event.pressed = is_pressed
	var view = EditorInterface.get_editor_viewport_3d().get_parent().get_parent()
	for surface in view.get_children():
		if surface.get_class() == "Control":
			surface.gui_input.emit(event)
	await wait(0.05)


func handles():
	await enable()
	var room = give_box(add(AudioZone3D.new(), "Room"), Vector3(3, 1, 2))
	var twin = give_box(add(AudioZone3D.new(), "Twin", Vector3(0, 0, -20)), Vector3.ONE)
	twin.get_child(0).shape = room.get_child(0).shape
	room.get_child(0).position.z = 1
	room.rotation_degrees.y = 180
	var before = saved()
	await wait(0.5)
	await select([room])
	await mouse(Vector3(1.5, 0, -1), true)
	await mouse(Vector3(1.8, 0, -1))
	await mouse(Vector3(2, 0, -1))
	await mouse(Vector3(2, 0, -1), false)
	var box = room.get_child(0)
	expect([box.shape.size, box.position], [Vector3(3.5, 1, 2), Vector3(-0.25, 0, 1)])
	expect(twin.get_child(0).shape.size.x, 3.0)
	await undo()
	expect(saved(), before)
	await undo(true)
	expect(box.shape.size.x, 3.5)


func script(label, source):
	FileAccess.open("res://%s.gd" % label, FileAccess.WRITE).store_string(source)
	return load("res://%s.gd" % label)


## These cases' own scripts mention both classes, so the editor asks before it converts.
func convert_anyway(words):
	await choose(words)
	get_last_exclusive_window().get_ok_button().pressed.emit()
	await wait(0.3)


func converting():
	await enable()
	var exports = "@export var one: Node3D\n@export var all: Array[Node3D]\n"
	exports += "@export var typed: AudioStreamPlayer3D\nsignal rang\nfunc heard(_how): pass"
	var holder = add(Node.new(), "Holder")
	holder.set_script(script("holder", "extends Node\n" + exports))
	var players = ["Bell", "Horn", "Typed", "Scripted"].map(
		func(label): return add(AudioStreamPlayer3D.new(), label, Vector3(1, 2, 3))
	)
	var bell = players[0]
	var settings = {
		"stream": AudioStreamMP3.new(),
		"parameters/looping": true,
		"volume_db": -6.0,
		"unit_size": 2.0,
		"autoplay": true,
		"attenuation_model": 2,
		"emission_angle_degrees": 20.0,
		"unique_name_in_owner": true,
		"attenuation_filter_db": -9.0,
		"metadata/note": "loud",
		"metadata/priority": 3,
	}
	for key in settings:
		bell.set(key, settings[key])
	bell.add_to_group("bells", true)
	bell.connect("finished", Callable(holder, "heard").bind(3), CONNECT_PERSIST)
	holder.connect("rang", Callable(bell, "play"), CONNECT_PERSIST)
	var clapper = add(Marker3D.new(), "Clapper", null, bell)
	players[1].set_script(script("horn", "extends Node3D\n@export var size = 1"))
	players[1].set("size", 5)
	players[3].set_script(script("scripted", "extends AudioStreamPlayer3D"))
	var all: Array[Node3D] = [clapper, players[1]]
	holder.set("one", bell)
	holder.set("all", all)
	holder.set("typed", players[2])
	var before = saved()

	await select(players)
	await convert_anyway("to PropagatedSound3D")
	var after = saved()
	var kinds = level.get_children().map(func(node): return node is PropagatedSound3D)
	expect(kinds, [false, true, true, false, false])
	expect(after.count("use_distance_filter = true\n"), 2)
	var as_players = after.replace("PropagatedSound3D", "AudioStreamPlayer3D")
	as_players = as_players.replace("use_distance_filter = true\n", "")
	expect(lines_of(as_players.replace("\npriority", "\nmetadata/priority")), lines_of(before))
	expect([holder.one, holder.all[1]], [level.get_node("%Bell"), level.get_node("Horn")])
	await undo()
	expect(lines_of(saved()), lines_of(before))
	await undo(true)
	expect(lines_of(saved()), lines_of(after))

	await reopen()
	await select([level.get_node("Bell"), level.get_node("Horn")])
	await convert_anyway("to AudioStreamPlayer3D")
	expect(lines_of(saved()), lines_of(before))


func converting_with_scripts():
	await enable()
	var breaking = [
		"@onready var bell: AudioStreamPlayer3D = $Tower/Bell",
		"var all: Array[AudioStreamPlayer3D]",
		"func ring(node): return node is AudioStreamPlayer3D  # Silently false.",
		'func find(): return find_children("*", "AudioStreamPlayer3D")',
		'func cast(): return get_node("Bell") as AudioStreamPlayer3D',
	]
	var harmless = [
		"@onready var horn: AudioStreamPlayer3D = %Horn",
		"@onready var unnamed = $AudioStreamPlayer3D",
		"var made: AudioStreamPlayer3D = AudioStreamPlayer3D.new()",
		"var model = AudioStreamPlayer3D.ATTENUATION_DISABLED  # As AudioStreamPlayer3D has it.",
	]
	script("game", "\n".join(["extends Node"] + breaking + harmless))
	await select([add(AudioStreamPlayer3D.new(), "Bell")])
	for button in ["get_cancel_button", "get_ok_button"]:
		await choose("to PropagatedSound3D")
		var dialog = get_last_exclusive_window()
		var listed = Array(dialog.find_child("Lines", true, false).text.split("\n"))
		var number = func(line): return "res://game.gd:%d: %s" % [breaking.find(line) + 2, line]
		expect(listed.filter(func(it): return "game.gd" in it), breaking.map(number))
		expect(level.get_node("Bell").get_class(), "AudioStreamPlayer3D")
		dialog.call(button).pressed.emit()
		await wait(0.3)
	expect(level.get_node("Bell").get_class(), "PropagatedSound3D")


func player_section():
	await enable()
	var bell = add(AudioStreamPlayer3D.new(), "Bell")
	var before = saved()
	await select([bell])
	EditorInterface.edit_node(bell)
	await wait(0.3)
	var section = EditorInterface.get_inspector().find_child("PropagationSection", true, false)
	var edits = {"adopt": false, "use_delay": false, "reverb_send_db": -6.0, "category": &"gunfire"}
	for key in edits:
		section.find_child(key, true, false).emit_changed("metadata/" + key, edits[key])
		await wait(0.2)
		section = EditorInterface.get_inspector().find_child("PropagationSection", true, false)
	var added = Array(lines_of(saved())).filter(func(line): return not line in lines_of(before))
	expect(added.size(), 4)
	expect('groups=["audio_propagation_ignore"]' in added[0], true)
	expect([bell.get_meta("use_delay"), bell.get_meta("reverb_send_db")], [false, -6.0])
	for key in edits:
		await undo()
	expect(lines_of(saved()), lines_of(before))
	section = EditorInterface.get_inspector().find_child("PropagationSection", true, false)
	var boxes = section.find_children("*", "CheckBox", true, false)
	expect(boxes.map(func(box): return box.button_pressed), [true, true, true, true])


func first_enabling():
	const SETTING = "audio_propagation/adopt_players"
	expect(ProjectSettings.get_setting(SETTING), false)
	await enable()
	expect("adopt_players=true" in FileAccess.get_file_as_string("res://project.godot"), true)
	ProjectSettings.set_setting(SETTING, false)
	EditorInterface.set_plugin_enabled(ADDON, false)
	await enable()
	expect(ProjectSettings.get_setting(SETTING), false)


## A scene's lines, sorted and without the ids that Godot generates, so that two can be compared.
func lines_of(scene):
	var lines = RegEx.create_from_string(" unique_id=\\d+").sub(scene, "", true).split("\n")
	lines.sort()
	return lines
