@tool
extends EditorPlugin
## Takes a screenshot of the editor. The command line gives its name and the file to save it in.

var _level: Node


func _enter_tree() -> void:
	_take.call_deferred(OS.get_cmdline_user_args()[0], OS.get_cmdline_user_args()[1])


func _take(picture: String, path: String) -> void:
	var settings: EditorSettings = EditorInterface.get_editor_settings()
	settings.set_setting("editors/3d/manipulator_gizmo_size", 16)
	await _wait(2)
	while EditorInterface.get_edited_scene_root() == null:
		await _wait(0.2)
	await _wait(1)
	EditorInterface.set_main_screen_editor("3D")
	_level = EditorInterface.get_edited_scene_root()
	_cut_away()
	_dim()
	for guide: String in ["View Origin", "View Grid"]:
		_choose_in(get_window(), guide)
	await call(picture)
	await _wait(1.5)
	RenderingServer.force_draw()
	get_viewport().get_texture().get_image().save_jpg(path, 0.9)
	get_tree().quit()


func gizmos() -> void:
	await _select("Openings/WestWindow")
	for group: String in ["When Open", "Door"]:
		_unfold(group)
	_look(Vector3(-9.6, 8.2, 4.6), Vector3(-2.6, 0, 0.4))


func warning() -> void:
	(_level.get_node("Openings/NorthWindow") as Node3D).rotate_y(PI / 2)
	var twin: Node = _level.get_node("Openings/WestWindow").duplicate()
	twin.name = "WestWindow2"
	_level.get_node("Openings").add_child(twin)
	twin.owner = _level
	await _select("Openings/NorthWindow")
	await _choose("Check Level")
	_look(Vector3(-6.0, 4.6, -0.2), Vector3(-3.6, 1.4, -3.2))


func breakdown() -> void:
	await _explain_radio()
	_look(Vector3(0, 8.4, 3.4), Vector3(0, 0, -0.2))


func heat_map() -> void:
	await _explain_radio()
	var switch: CheckBox = _control("HeatMap")
	switch.button_pressed = true
	await _wait(1)
	while "%" in switch.text:
		await _wait(0.5)
	_look(Vector3(0, 10.2, 2.8), Vector3(0, 0, 0.4))


## Takes the roof off, and hides whatever would crowd the view.
func _cut_away() -> void:
	for part: Node3D in _level.find_children("*Ceiling") + _level.find_children("Roof"):
		part.hide()
	for part: String in ["Garden", "Rainfall", "WindowFrames/Skylight", "Lights"]:
		_level.get_node(part).free()
	var lid: CSGBox3D = CSGBox3D.new()
	lid.operation = CSGShape3D.OPERATION_SUBTRACTION
	lid.size = Vector3(40, 2, 40)
	lid.position.y = 3.75
	_level.get_node("Building").add_child(lid)
	for node: Node in _level.find_children("*", "", true, false):
		node.set_display_folded(not node.name in ["Zones", "Openings"])
		if node is CollisionShape3D:
			(node as CollisionShape3D).debug_fill = false


func _dim() -> void:
	var dusk: WorldEnvironment = WorldEnvironment.new()
	dusk.environment = Environment.new()
	dusk.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	dusk.environment.ambient_light_color = Color(0.42, 0.44, 0.52)
	var sun: DirectionalLight3D = DirectionalLight3D.new()
	sun.light_energy = 0.22
	sun.rotation = Vector3(-1.0, -0.5, 0)
	_level.add_child(dusk)
	_level.add_child(sun)


func _unfold(group: String) -> void:
	var inspector: EditorInspector = EditorInterface.get_inspector()
	for section: Control in inspector.find_children("*", "EditorInspectorSection", true, false):
		if group in section.tooltip_text:
			section.call("unfold")


func _explain_radio() -> void:
	var radio: PropagatedSound3D = PropagatedSound3D.new()
	radio.name = "Radio"
	radio.stream = load("res://sounds/radio.wav")
	radio.unit_size = 2
	radio.position = Vector3(-5.0, 1.0, -0.6)
	_level.add_child(radio)
	radio.owner = _level
	for door: Array in [["LivingRoomDoor", 1.0], ["BedroomDoor", 0.7]]:
		var follower: PortalDoorFollower3D = _level.get_node("Doors/%s/Hinge/Follower" % door[0])
		var pose: Transform3D = follower.closed_transform
		follower.get_parent_node_3d().transform = pose.interpolate_with(
			follower.open_transform, door[1]
		)
	await _select("Radio")
	await _choose("Why")
	(_control("Breakdown") as Control).custom_minimum_size.y = 262
	_look(Vector3(5.4, 1.5, -2.6), Vector3.ZERO)
	(_control("Pin") as CheckBox).button_pressed = true
	await _wait(1)


func _select(path: String) -> void:
	EditorInterface.get_selection().clear()
	EditorInterface.get_selection().add_node(_level.get_node(path))
	await _wait(1)


func _look(from: Vector3, at: Vector3) -> void:
	var camera: Camera3D = EditorInterface.get_editor_viewport_3d().get_camera_3d()
	camera.look_at_from_position(from, at)


func _choose(words: String) -> void:
	_choose_in(get_window().find_child("PropagationToolbar", true, false), words)
	await _wait(1)


func _choose_in(part: Node, words: String) -> void:
	for menu: PopupMenu in part.find_children("*", "PopupMenu", true, false):
		for index: int in menu.item_count:
			if menu.get_item_text(index).begins_with(words):
				menu.id_pressed.emit(menu.get_item_id(index))
				menu.index_pressed.emit(index)


func _control(label: String) -> Node:
	return get_window().find_child("PropagationPanel", true, false).find_child(label, true, false)


func _wait(seconds: float) -> void:
	await get_tree().create_timer(seconds).timeout
