extends SceneTree
## Runs one benchmark at 60 frames a second, and prints each frame's cost as JSON.
##
## Godot runs without waiting between frames, and this script sleeps instead. All the time outside
## that sleep is therefore the main thread's work: physics, scripts, players and the manager.

const FRAME_USEC: int = 16667
## The manager's physics priority. Nodes of equal priority run in tree order, so a stopwatch with
## this priority runs just after the manager, which is an autoload.
const MANAGER_PRIORITY: int = 1 << 20

var _tick_began: int = 0
var _tick_usec: int = 0


class Stopwatch:
	extends Node
	var tick: Callable

	func _physics_process(_delta: float) -> void:
		tick.call()


func _initialize() -> void:
	var options: Dictionary = JSON.parse_string(OS.get_cmdline_user_args()[0])
	await process_frame
	seed(1)
	_watch(MANAGER_PRIORITY - 1, func() -> void: _tick_began = Time.get_ticks_usec())
	_watch(MANAGER_PRIORITY, func() -> void: _tick_usec = Time.get_ticks_usec() - _tick_began)
	var scene: Node = (load("res://bench/%s.gd" % options.scene) as GDScript).new(options)
	var loading_began: int = Time.get_ticks_usec()
	root.add_child(scene)
	var result: Dictionary = {"loading": Time.get_ticks_usec() - loading_began}
	var warm_up: Dictionary = await _measure(options.warm_up)
	if warm_up.frames:
		result.loading += warm_up.frames[0]
	if scene.has_method("begin_event"):
		scene.call("begin_event")
	result.merge(await _measure(options.frames, scene))
	result["stats"] = root.get_node("PropagationManager").call("get_stats")
	print("RESULT ", JSON.stringify(result))
	scene.free()
	await _measure(20)
	quit()


func _watch(priority: int, tick: Callable) -> void:
	var stopwatch: Stopwatch = Stopwatch.new()
	stopwatch.tick = tick
	stopwatch.process_physics_priority = priority
	root.add_child(stopwatch)


## Measures so many frames, after any in which the scene is busy.
func _measure(count: int, scene: Node = null) -> Dictionary:
	var frames: Array[int] = []
	var ticks: Array[int] = []
	var threads: Dictionary[String, Array] = {}
	for task: String in _other_threads():
		threads[task] = []
	var due: int = Time.get_ticks_usec()
	while count > 0:
		count -= 0 if scene and scene.get("is_busy") else 1
		var began: int = Time.get_ticks_usec()
		await process_frame
		frames.append(Time.get_ticks_usec() - began)
		ticks.append(_tick_usec)
		for task: String in threads:
			threads[task].append(_first_line(task + "/schedstat").get_slice(" ", 0).to_int())
		due = maxi(due + FRAME_USEC, Time.get_ticks_usec())
		OS.delay_usec(maxi(due - Time.get_ticks_usec(), 0))
	var by_name: Array[Dictionary] = []
	for task: String in threads:
		by_name.append({"name": _first_line(task + "/comm"), "nanoseconds": threads[task]})
	return {"frames": frames, "ticks": ticks, "threads": by_name}


## Only Linux reports each thread's CPU time, so the list is empty elsewhere.
func _other_threads() -> Array[String]:
	var tasks: Array[String] = []
	if DirAccess.dir_exists_absolute("/proc/self/task"):
		for id: String in DirAccess.get_directories_at("/proc/self/task"):
			if id.to_int() != OS.get_process_id():
				tasks.append("/proc/self/task/" + id)
	return tasks


func _first_line(path: String) -> String:
	var file: FileAccess = FileAccess.open(path, FileAccess.READ)
	return file.get_line() if file else ""
