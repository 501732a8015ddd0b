extends SceneTree
## Bakes a small building, plays one steady sound at a time in it, and saves a second of each.
##
## It needs no window. It counts time in ticks and in samples, so a slow machine hears the same.
## Its argument is the folder for the captures, which are pairs of 32-bit floats.

const RATE: int = 48000
const LOOPING: Dictionary = {"edit/loop_mode": 2, "edit/loop_end": -1}
const SETTLING_TICKS: int = 120
const SETTLING_SECONDS: int = 2

var _capture: AudioEffectCapture = AudioEffectCapture.new()
var _level: Node3D = Node3D.new()
var _noise: AudioStreamWAV = AudioStreamWAV.load_from_file("res://noise.wav", LOOPING)


func _initialize() -> void:
	await process_frame
	var manager: Node = root.get_node("PropagationManager")
	_capture.buffer_length = 8
	AudioServer.add_bus_effect(0, _capture)
	root.add_child(_level)
	_add(Camera3D.new(), Vector3.ZERO)
	var door: Node3D = await _build()

	var rain: AmbientSource3D = AmbientSource3D.new()
	rain.stream = _noise
	await _take("rain", _add(rain, Vector3(0, 20, 0)))
	await _take("open door", _machine(PropagatedSound3D.new()))
	manager.set("output_mode", 1)
	await _take("headphones", _machine(PropagatedSound3D.new()))
	manager.set("output_mode", 0)
	door.position.y = 0
	await _take("shut door", _machine(PropagatedSound3D.new()))
	manager.set("adopt_players", true)
	await _take("adopted player", _machine(AudioStreamPlayer3D.new()))
	_level.free()
	await _listen(RATE)
	quit()


func _add(node: Node3D, place: Vector3) -> Node3D:
	node.position = place
	_level.add_child(node)
	return node


func _block(place: Vector3, size: Vector3, body: Node3D = StaticBody3D.new()) -> Node3D:
	var box: BoxShape3D = BoxShape3D.new()
	box.size = size
	var shape: CollisionShape3D = CollisionShape3D.new()
	shape.shape = box
	body.add_child(shape)
	return _add(body, place)


## Two rooms along X, with a window on the left of the first. Returns the door between them, open.
func _build() -> Node3D:
	for side: float in [-1.0, 1.0]:
		_block(Vector3(3, 1.6 * side, 0), Vector3(12.2, 0.2, 6.2))
		_block(Vector3(3, 0, 3 * side), Vector3(12.2, 3, 0.2))
		for x: float in [-3.0, 3.0]:
			_block(Vector3(x, 0, 1.75 * side), Vector3(0.2, 3, 2.5))
			_block(Vector3(x, 1.25 * side, 0), Vector3(0.2, 0.5, 1))
	_block(Vector3(9, 0, 0), Vector3(0.2, 3, 6))
	var door: Node3D = _block(Vector3(3, 0, 0), Vector3(0.05, 2, 1), AnimatableBody3D.new())
	var baker: AudioZoneBaker3D = AudioZoneBaker3D.new()
	_add(baker, Vector3.ZERO)
	baker.bake_async()
	await baker.bake_finished
	door.position.y = 4
	return door


## A sound in the second room, out of the listener's sight.
func _machine(player: Node3D) -> Node3D:
	player.set("stream", _noise)
	player.set("autoplay", true)
	return _add(player, Vector3(6, 0, 2))


func _listen(frames: int) -> PackedVector2Array:
	_capture.clear_buffer()
	while _capture.get_frames_available() < frames:
		await process_frame
	return _capture.get_buffer(frames)


func _take(label: String, source: Node3D) -> void:
	for _tick: int in SETTLING_TICKS:
		await physics_frame
	await _listen(SETTLING_SECONDS * RATE)
	var frames: PackedVector2Array = await _listen(RATE)
	var path: String = OS.get_cmdline_user_args()[0].path_join(label)
	FileAccess.open(path, FileAccess.WRITE).store_buffer(frames.to_byte_array())
	source.free()
