extends Node3D
## What the benchmark's levels share: their options, their sounds and their boxes.
##
## Options: `plain` (use Godot's own players, and none of the addon's nodes unless `zones` is set),
## and `event` (what happens when the measurement begins).

## While this is true, the measurement goes on.
var is_busy: bool = false

var _options: Dictionary
var _noise: AudioStreamWAV = AudioStreamWAV.load_from_file("res://bench/noise.wav")
var _shot: AudioStreamWAV = AudioStreamWAV.load_from_file("res://bench/noise.wav")


func _init(options: Dictionary) -> void:
	_options = options
	_noise.loop_mode = AudioStreamWAV.LOOP_FORWARD
	_noise.loop_end = int(_noise.get_length() * _noise.mix_rate) - 1


## Called just before the first measured frame. It runs the method `_on_` and the event's name.
func begin_event() -> void:
	if _options.has("event"):
		call("_on_%s" % _options.event)


## The measurement lasts until the rooms are in place.
func _on_bake() -> void:
	if _is("plain"):
		return
	var baker: AudioZoneBaker3D = AudioZoneBaker3D.new()
	baker.cell_size = _options.get("cell_size", baker.cell_size)
	if _is("visible"):
		baker.geometry_source = AudioZoneBaker3D.GEOMETRY_SOURCE_BOTH
	add_child(baker)
	is_busy = true
	await get_tree().process_frame
	baker.bake_async()
	await baker.bake_finished
	is_busy = false


func _is(option: String) -> bool:
	return _options.get(option, false)


func _sound(stream: AudioStream, place: Vector3, plays: bool = true) -> Node3D:
	var sound: Node3D = AudioStreamPlayer3D.new() if _is("plain") else PropagatedSound3D.new()
	sound.set("stream", stream)
	sound.set("autoplay", plays)
	sound.position = place
	add_child(sound)
	return sound


func _bed(stream: AudioStream, place: Vector3) -> void:
	var bed: Node = AudioStreamPlayer.new() if _is("plain") else AmbientSource3D.new()
	bed.set("stream", stream)
	bed.set("autoplay", true)
	bed.set("position", place)
	add_child(bed)


func _camera(place: Vector3) -> Camera3D:
	var camera: Camera3D = Camera3D.new()
	camera.position = place
	add_child(camera)
	return camera


func _box_shape(size: Vector3) -> CollisionShape3D:
	var shape: CollisionShape3D = CollisionShape3D.new()
	var box: BoxShape3D = BoxShape3D.new()
	box.size = size
	shape.shape = box
	return shape


func _box(parent: Node3D, node: Node3D, place: Vector3, size: Vector3) -> void:
	node.position = place
	node.add_child(_box_shape(size))
	parent.add_child(node)
