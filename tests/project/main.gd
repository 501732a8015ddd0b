extends Node
## Runs the case named on the command line, then saves its spans and notes and quits.


func _ready():
	var arguments = OS.get_cmdline_user_args()
	get_tree().root.add_child.call_deferred(load("res://finite_check.gd").new())
	var case = load("res://cases/%s.gd" % arguments[0])
	# A case with a parse error would otherwise leave Godot running until the test's time limit.
	if not case.can_instantiate():
		get_tree().quit(1)
		return
	var rig = case.new()
	rig.name = "Rig"
	rig.process_mode = Node.PROCESS_MODE_PAUSABLE
	add_child(rig)
	await rig.call(arguments[1])
	var result = {"spans": rig.spans, "notes": rig.notes}
	FileAccess.open("res://result.json", FileAccess.WRITE).store_string(JSON.stringify(result))
	# The movie writer mixes nothing after the last frame, so any sound still playing would leak.
	if Engine.get_write_movie_path():
		get_tree().paused = false
		rig.queue_free()
		for frame in 40:
			await get_tree().process_frame
	get_tree().quit()
