extends SceneTree
## Runs PropagationManager.check_level() on each scene that it is given, for a game's own CI.
##
## godot --headless --script res://addons/audio_propagation/check_level.gd -- res://level.tscn
## [br]It exits with 0 if nothing is wrong, 1 if something is, and 2 if it could not check.

const USAGE: String = "Name the scenes to check after --, as in: -- res://level.tscn"


func _initialize() -> void:
	_run.call_deferred()


func _run() -> void:
	var paths: PackedStringArray = OS.get_cmdline_user_args()
	if paths.is_empty():
		printerr(USAGE)
	var worst: int = 2 if paths.is_empty() else 0
	for path: String in paths:
		worst = maxi(worst, await _check(path))
	quit(worst)


## Checks one scene and returns its exit code. The addon's classes are not named as types, so that
## this script still parses, and can explain the problem, when the library is not loaded.
func _check(path: String) -> int:
	var manager: Node = root.get_node_or_null("PropagationManager")
	if manager == null or not manager.has_method("check_level"):
		printerr("Enable the Audio Propagation plugin, and run godot --headless --import once.")
		return 2
	var scene: PackedScene = load(path) if ResourceLoader.exists(path, "PackedScene") else null
	if scene == null or change_scene_to_packed(scene) != OK:
		printerr("%s is not a scene that can be opened. %s" % [path, USAGE])
		return 2
	await _let_it_build()
	var findings: Array = manager.call("check_level")
	for finding: Dictionary in findings:
		var node: Node = finding["node"]
		print("%s: %s: %s" % [path, root.get_path_to(node), finding["message"]])
	print("%s: %d to put right" % [path, findings.size()])
	return mini(findings.size(), 1)


## Waits for the level to settle, since it may generate or bake its rooms as it starts.
func _let_it_build() -> void:
	for _frame: int in 3:
		await process_frame
	for baker: Variant in root.find_children("*", "AudioZoneBaker3D", true, false):
		while is_instance_valid(baker) and (baker as Node).call("is_baking"):
			await process_frame
