extends Node
## Logs an error if Master ever carries a sample that is not finite.
## A recording cannot show one, since Godot writes NaN as silence.

var capture = AudioEffectCapture.new()
var has_failed = false


func _init():
	process_mode = Node.PROCESS_MODE_ALWAYS
	capture.buffer_length = 2


func _process(_delta):
	# The capture effect is lost whenever a case swaps the bus layout, so it is added again.
	var effects = range(AudioServer.get_bus_effect_count(0))
	if not effects.any(func(index): return AudioServer.get_bus_effect(0, index) == capture):
		AudioServer.add_bus_effect(0, capture)
	var frames = capture.get_buffer(capture.get_frames_available())
	if frames.is_empty() or has_failed:
		return
	# An array that holds NaN is not equal to its copy, which is far quicker than testing each frame.
	var samples = frames.to_byte_array().to_float32_array()
	has_failed = frames != frames.duplicate() or samples.has(INF) or samples.has(-INF)
	if has_failed:
		push_error("Master carries a sample that is not finite")
