class_name Tour
extends Node3D
## A guided tour, which walks the player to each of this node's Marker3D children, in order.
##
## Each marker may have these metadata entries:
## - "caption": text to show when the player arrives.
## - "cue": a name to send to the scene with the `cued` signal.
## - "wait": seconds to stand there, while the player turns to face the same way as the marker.
## - "door": the path of a Door to open or shut at the start of that wait.

signal captioned(text: String)
## Tells the scene to do something. Every tour sends "rest" first and "run_all" last.
signal cued(cue: StringName)

const SPEED: float = 1.5
const TURN_SPEED: float = 4.0

@export var player: Player

var is_running: bool = false


func toggle() -> void:
	if is_running:
		is_running = false
	else:
		_run()


## If the game was started with `-- --record FILE`, runs the tour, saves a log to FILE and quits.
func record_if_asked(guard: Guard = null) -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	if arguments.size() != 2 or arguments[0] != "--record":
		return
	# A fixed seed makes recordings repeatable, so that two can be compared.
	seed(1)
	var tour_log: TourLog = TourLog.new()
	tour_log.guard = guard
	add_sibling(tour_log)
	captioned.connect(tour_log.add_caption)
	await _run()
	tour_log.save(arguments[1])
	# Stop every sound and wait, so that the recording ends in silence and Godot frees the playbacks
	# before it quits.
	cued.emit(&"rest")
	get_tree().call_group("beds", "stop")
	get_tree().call_group("sounds", "stop")
	await get_tree().create_timer(5.0).timeout
	get_tree().quit()


func _run() -> void:
	is_running = true
	cued.emit(&"rest")
	player.set_physics_process(false)
	player.global_transform = (get_child(0) as Node3D).global_transform
	for door: Door in get_tree().get_nodes_in_group("doors"):
		if door.is_open:
			door.toggle()
	for stop: Marker3D in get_children():
		await _walk_to(stop.global_position)
		if stop.has_meta("caption"):
			captioned.emit(stop.get_meta("caption"))
		if is_running and stop.has_meta("cue"):
			cued.emit(stop.get_meta("cue"))
		if stop.has_meta("wait"):
			await _linger(stop)
	captioned.emit("")
	cued.emit(&"run_all")
	is_running = false
	player.set_physics_process(true)


func _walk_to(goal: Vector3) -> void:
	while is_running and player.global_position != goal:
		var direction: Vector3 = goal - player.global_position
		await _turn_for_a_tick(Vector3(0, atan2(-direction.x, -direction.z), 0))
		var step: float = SPEED * get_physics_process_delta_time()
		player.global_position = player.global_position.move_toward(goal, step)


func _linger(stop: Marker3D) -> void:
	if is_running and stop.has_meta("door"):
		(stop.get_node(stop.get_meta("door")) as Door).toggle()
	for _tick: int in roundi(stop.get_meta("wait") * Engine.physics_ticks_per_second):
		if is_running:
			await _turn_for_a_tick(stop.global_rotation)


func _turn_for_a_tick(facing: Vector3) -> void:
	await get_tree().physics_frame
	var amount: float = TURN_SPEED * get_physics_process_delta_time()
	player.rotation.y = lerp_angle(player.rotation.y, facing.y, amount)
	player.camera.rotation.x = lerp_angle(player.camera.rotation.x, facing.x, amount)
