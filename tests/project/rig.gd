extends "res://level.gd"
## The base of the cases. It has a camera that faces -Z. A case marks labelled time spans of the
## recording in `spans`, and stores values in `notes`, for the Rust test to measure afterwards.

var fps = float(Engine.physics_ticks_per_second)
var camera = Camera3D.new()
var spans = {}
var notes = {}


func _init():
	add_child(camera)


func now():
	return Engine.get_process_frames() / fps


func wait(seconds):
	var end = Engine.get_process_frames() + roundi(seconds * fps)
	while Engine.get_process_frames() < end:
		await get_tree().process_frame


func span(label, seconds):
	spans[label] = [now(), now() + seconds]
	await wait(seconds)


## Waits for smoothing to settle, and then marks a span.
func hold(label, seconds = 1.0):
	await wait(1.5)
	await span(label, seconds)


## Shuts a door, first with no interruption and then with a pause part of the way through the fade.
## Then opens it with a time scale of 0.
func fade_through_a_pause(door_source):
	await hold("open")
	door_source.open_progress = 0
	await span("unbroken", 0.5)
	door_source.open_progress = 1
	await wait(2)
	door_source.open_progress = 0
	await wait(0.1)
	get_tree().paused = true
	await hold("paused")
	get_tree().paused = false
	await span("resumed", 1.5)
	Engine.time_scale = 0
	door_source.open_progress = 1
	await hold("frozen time")


func walk(label, to, speed = 1.5, who = camera):
	var start = now()
	while who.position != to:
		who.position = who.position.move_toward(to, speed / fps)
		await wait(1 / fps)
	spans[label] = [start, now()]


func expect(actual, expected):
	var numbers = actual is float or actual is int
	if not (absf(actual - expected) < 0.002 if numbers else actual == expected):
		push_error("expected %s and got %s" % [expected, actual])


func stat(key):
	return PropagationManager.get_stats()[key]


func add_bus(bus):
	AudioServer.add_bus()
	AudioServer.set_bus_name(AudioServer.bus_count - 1, bus)


func counts():
	return [
		AudioServer.bus_count,
		Performance.get_monitor(Performance.OBJECT_NODE_COUNT),
		Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT),
		Performance.get_monitor(Performance.OBJECT_COUNT),
	]


func pack(node):
	for child in node.find_children("*", "", true, false):
		child.owner = node
	var scene = PackedScene.new()
	scene.pack(node)
	node.free()
	return scene


func viewport(label, at):
	var view = SubViewport.new()
	view.name = label
	view.audio_listener_enable_3d = true
	add(Camera3D.new(), at, view)
	return view
