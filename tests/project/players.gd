extends "res://solids.gd"
## Builds levels whose sounds are Godot's own players.

const IGNORE = "audio_propagation_ignore"
const OCTAVES = [125, 250, 500, 1000, 2000, 4000, 8000, 16000]


## A player with a script of its own, which checks in every tick that nothing seems changed.
class Scripted:
	extends AudioStreamPlayer3D
	var seen = {}

	func _physics_process(_delta):
		look()

	func _process(_delta):
		look()

	func look():
		seen[[bus, volume_db, panning_strength, attenuation_model, area_mask]] = true


## Calls a function once, from the step that is asked for.
class Caller:
	extends Node
	var due = {}

	func _physics_process(_delta):
		run("physics")

	func _process(_delta):
		run("process")

	func run(step):
		if step in due:
			var action = due[step]
			due.erase(step)
			action.call()


## A WAV loop that Godot's own player can play.
func loop_of(stream):
	var copy = looped(stream)
	copy.loop_end = roundi(stream.get_length() * stream.mix_rate) - 1
	return copy


## A loop with a sine in each octave.
func chord():
	var sample_at = func(index):
		return OCTAVES.reduce(func(sum, it): return sum + 2000 * sin(TAU * it * index / 48000.0), 0)
	var stream = synthesized(48000, sample_at)
	stream.data += stream.data.slice(0, 2)
	return loop_of(stream)


## A twentieth of a second of a sine.
func beep(hertz):
	var stream = tones([hertz])
	stream.data = stream.data.slice(0, 4800)
	return stream


## Adds a player that does not autoplay, with no reverb unless `has_reverb` is set.
func player(stream, at, settings = {}, node = AudioStreamPlayer3D.new()):
	node.stream = stream
	if not has_reverb:
		node.set_meta("allow_reverb_send", false)
	for key in settings:
		node.set(key, settings[key])
	return add(node, at)


## Two rooms along X, with the listener in the first. Returns the door between them.
func two_rooms(progress):
	room(Vector3.ZERO)
	room(Vector3(6, 0, 0))
	return door(portal(Vector3(3, 0, 0)), progress)


## An animation with one audio key, at `seconds`.
func animation_for(node, stream, seconds):
	var animation = Animation.new()
	var track = animation.add_track(Animation.TYPE_AUDIO)
	animation.track_set_path(track, NodePath(node.name))
	animation.audio_track_insert_key(track, seconds, stream)
	animation.length = seconds + 0.15
	var animator = AnimationPlayer.new()
	animator.add_animation_library("", AnimationLibrary.new())
	animator.get_animation_library("").add_animation("shot", animation)
	add_child(animator)
	return animator


func capture_buses():
	var names = range(AudioServer.bus_count).map(AudioServer.get_bus_name)
	return names.filter(func(it): return it.begins_with("PropagationCapture"))
