@tool
extends Node
## The base of the editor cases. It works through the editor's own docks and dialogs.

const ADDON = "audio_propagation"
const EXTENSION = "res://addons/audio_propagation/audio_propagation.gdextension"
const SCENE = "res://edited.tscn"

var level


func wait(seconds):
	await get_tree().create_timer(seconds).timeout


func expect(actual, expected):
	if actual != expected:
		push_error("expected %s and got %s" % [expected, actual])


func add(node, label, at = null, parent = level):
	node.name = label
	if at != null:
		node.position = at
	parent.add_child(node)
	node.owner = level
	return node


## Adds a node through the Create New Node dialog.
func create(type):
	# The dock adds to the node that is being edited, which a selection alone does not change.
	EditorInterface.edit_node(level)
	await select([level])
	var dock = get_tree().root.find_children("*", "SceneTreeDock", true, false)[0]
	var dialog = dock.find_children("*", "CreateDialog", true, false)[0]
	for button in dock.find_children("*", "Button", true, false):
		if button.icon == button.get_theme_icon("Add", "EditorIcons") and not dialog.visible:
			button.pressed.emit()
	var fields = dialog.find_children("*", "LineEdit", true, false)
	var search = fields.filter(func(field): return field.is_visible_in_tree())[0]
	search.text = type
	search.text_changed.emit(type)
	await wait(0.2)
	dialog.get_ok_button().pressed.emit()
	await wait(0.3)
	return level.get_child(-1)


func give_box(area, size):
	var child = add(CollisionShape3D.new(), "Shape", null, area)
	child.shape = BoxShape3D.new()
	child.shape.size = size
	return area


## The tooltip of the node's warning sign in the Scene dock.
func shown_warning(node):
	for editor in EditorInterface.get_base_control().find_children(
		"*", "SceneTreeEditor", true, false
	):
		if editor.get_parent().is_class("SceneTreeDock") or editor.is_visible_in_tree():
			var item = editor.find_children("*", "Tree", true, false)[0].get_root()
			while item and item.get_text(0) != node.name:
				item = item.get_next_in_tree()
			for button in item.get_button_count(0) if item else 0:
				var text = item.get_button_tooltip_text(0, button)
				if "warning" in text:
					return " ".join(text.replace("\n", " ").split(" ", false))
	return ""


## Waits for the node to show one warning with all these words, or none at all.
func expect_warning(node, words):
	var text = ""
	for attempt in 200:
		await wait(0.05)
		text = shown_warning(node)
		var has_words = words.all(func(word): return word in text)
		if has_words and text.count("•") == mini(words.size(), 1):
			return
	push_error("%s should warn of %s and shows: %s" % [node.name, words, text])


func saved():
	EditorInterface.save_scene_as(SCENE, false)
	return FileAccess.get_file_as_string(SCENE)


func undo(is_redo = false):
	var key = InputEventKey.new()
	key.keycode = KEY_Z
	key.command_or_control_autoremap = true
	key.shift_pressed = is_redo
	key.pressed = true
	get_tree().root.push_input(key)
	await wait(0.1)


func enable():
	EditorInterface.set_plugin_enabled(ADDON, true)
	EditorInterface.set_main_screen_editor("3D")
	await wait(0.3)


func reopen():
	# Godot logs an error if several nodes are selected.
	await select([level])
	EditorInterface.reload_scene_from_path(SCENE)
	await wait(0.5)
	level = EditorInterface.get_edited_scene_root()


func select(nodes):
	EditorInterface.get_selection().clear()
	nodes.map(EditorInterface.get_selection().add_node)
	await wait(0.2)


## Finds a control of the addon's toolbar or panel.
func control(label):
	for part in ["PropagationToolbar", "PropagationPanel"]:
		var found = get_tree().root.find_child(part, true, false).find_child(label, true, false)
		if found:
			return found


func choose(words):
	var toolbar = get_tree().root.find_child("PropagationToolbar", true, false)
	var menu = toolbar.get_child(0).get_popup()
	for index in menu.item_count:
		if words in menu.get_item_text(index):
			menu.index_pressed.emit(index)
	await wait(0.3)


func camera():
	return EditorInterface.get_editor_viewport_3d().get_camera_3d()
