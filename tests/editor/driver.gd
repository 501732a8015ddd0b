@tool
extends EditorPlugin
## Runs the case named on the command line inside the real editor, then quits.


func _enter_tree():
	var arguments = OS.get_cmdline_user_args()
	if not arguments.is_empty():
		run.call_deferred(arguments[0].split("."))


func run(case):
	var script = load("res://addons/driver/cases/%s.gd" % case[0])
	# A case with a parse error would otherwise leave the editor open until the test's time limit.
	if not script.can_instantiate():
		get_tree().quit(1)
		return
	var rig = script.new()
	add_child(rig)
	await rig.wait(1)
	while EditorInterface.get_resource_filesystem().is_scanning():
		await rig.wait(0.1)
	EditorInterface.open_scene_from_path(rig.SCENE)
	await rig.wait(0.5)
	rig.level = EditorInterface.get_edited_scene_root()
	await rig.call(case[1])
	print("the case reached its end")
	get_tree().quit()
