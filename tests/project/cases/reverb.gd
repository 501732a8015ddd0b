extends "res://solids.gd"

const WET = {"allow_reverb_send": true}
const PRESETS = "res://addons/audio_propagation/reverbs/"
const BOOTH = Vector3(4, 2.5, 3)
const HALL = Vector3(20, 8, 12.5)


class Doubled:
	extends PropagationReverbFormula
	var seen = {}

	func _get_profile(rays, speed_of_sound):
		seen = rays
		var profile = get_default_profile(rays, speed_of_sound)
		profile.decay_time *= 2
		return profile


class Broken:
	extends PropagationReverbFormula

	func _get_profile(_rays, _speed_of_sound):
		return null


func shell(size, share):
	var walls = add(Node3D.new())
	walls.set_meta("acoustic_material", absorbing(share))
	for axis in [Vector3.RIGHT, Vector3.UP, Vector3.BACK]:
		for side in [-1, 1]:
			var slab = size + Vector3.ONE - axis * (size + Vector3.ONE * 0.5)
			block(axis * side * (size / 2 + Vector3.ONE * 0.25), slab, StaticBody3D.new(), walls)
	return walls


func hiss(at, settings = {}):
	return sound(looped(noise()), at, WET.merged(settings))


## Plays a click, and marks the span of its reverb tail, from just after the dry sound.
func clap(label, at, seconds, settings = {}):
	var source = sound(impulse(), at, WET.merged({"use_delay": false}).merged(settings))
	await span(label + " whole", 0.05)
	await span(label, seconds)
	spans[label + " whole"][1] = now()
	source.free()


func eyring():
	for label in ["booth", "hall"]:
		var size = BOOTH if label == "booth" else HALL
		var zone = lined(Vector3.ZERO, size, 0.15)
		await clap(label, Vector3.RIGHT * 1.5, 3.5)
		var walls = shell(size, 0.15)
		zone.acoustic_material = null
		zone.reverb_mode = AudioZone3D.REVERB_MODE_MEASURED
		await clap(label + " measured", Vector3.RIGHT * 1.5, 3.5)
		zone.free()
		await clap(label + " with no zone", Vector3.RIGHT * 1.5, 3.5)
		walls.free()


func levels():
	PropagationManager.max_room_gain_db = INF
	outdoors()
	for index in 3:
		lined(Vector3(6 * index, 0, 0), ROOM, [0.1, 0.3, 0.2][index])
		portal(Vector3(6 * index - 3, 0, 2 - 4 * (index % 2)))
	var source = hiss(Vector3(0, 0, -1))
	source.allow_reverb_send = false
	await hold("reference", 3)
	source.allow_reverb_send = true
	for x in [2, 3, 6, 12, -6]:
		camera.position.x = x
		await hold("at %d" % x, 3)
		notes["at %d" % x] = PropagationManager.query(source.position, camera.position).total_db


func next_door():
	# With the limit on, the tail behind the shut door would be too faint for the recording.
	PropagationManager.max_room_gain_db = INF
	lined(Vector3.ZERO, ROOM, 0.9)
	lined(Vector3(13, 2.5, 0), HALL, 0.1)
	var leaf = door(portal(Vector3(3, 0, 0)), 1)
	await clap("open", Vector3(12, 0, 4), 2)
	await wait(3)
	camera.rotation.y = PI
	await clap("turned", Vector3(12, 0, 4), 2)
	await wait(3)
	get_tree().create_timer(0.3).timeout.connect(func(): leaf.open_progress = 0)
	await clap("shut", Vector3(12, 0, 4), 2)


func fill():
	lined(Vector3.ZERO, ROOM, 0.03)
	lined(Vector3(6, 0, 0), ROOM, 0.5)
	portal(Vector3(3, 0, 0))
	await clap("live room", Vector3(8, 0, 2.5), 3)


func shot_outdoors():
	row(1)
	camera.position.x = -8
	await clap("outside", Vector3(-12, 0, 3), 2.5, {"volume_db": 20, "max_db": 20})
	camera.position.x = 0
	await clap("inside", Vector3(-12, 0, 3), 2.5, {"volume_db": 36, "max_db": 36})


func buses():
	PropagationManager.max_room_gain_db = INF
	lined(Vector3.ZERO, HALL, 0.05)
	for bus in ["Effects", "Steps", "Speech"]:
		add_bus(bus)
	var index = AudioServer.get_bus_index
	AudioServer.set_bus_send(index.call("Steps"), "Effects")
	var source = hiss(Vector3(9, 0, 0), {"bus": "Steps"})
	await wait(2)
	await hold("usual")
	AudioServer.set_bus_mute(index.call("Effects"), true)
	await wait(0.05)
	await span("muted", 0.5)
	AudioServer.set_bus_mute(index.call("Effects"), false)
	AudioServer.set_bus_volume_db(index.call("Steps"), -12)
	await wait(0.05)
	await span("lowered", 1)

	# A sound on another bus rings in the same room.
	sound(looped(tones([100])), Vector3(9, 0, 0), WET.merged({"bus": "Speech", "volume_db": -30}))
	await span("joined", 1)
	await hold("shared")
	AudioServer.set_bus_layout(AudioServer.generate_bus_layout())
	await hold("new layout")
	AudioServer.set_bus_solo(index.call("Speech"), true)
	await wait(4)
	await hold("other soloed")
	AudioServer.set_bus_solo(index.call("Speech"), false)
	AudioServer.set_bus_mute(index.call("Steps"), true)
	await hold("one muted")
	AudioServer.set_bus_mute(index.call("Steps"), false)
	source.allow_reverb_send = false
	await hold("dry")


func presets():
	var zone = room(Vector3.ZERO, HALL)
	zone.reverb_mode = AudioZone3D.REVERB_MODE_CUSTOM
	notes.presets = {}
	for file in DirAccess.get_files_at(PRESETS):
		zone.reverb_profile = load(PRESETS + file)
		notes.presets[file] = zone.reverb_profile.decay_time
		await clap(file, Vector3.RIGHT, zone.reverb_profile.decay_time + 0.3, {"max_db": 24})
		await wait(zone.reverb_profile.decay_time / 2)
	zone.reverb_mode = AudioZone3D.REVERB_MODE_OFF
	await clap("off", Vector3.RIGHT, 0.5)


func formulas():
	var walls = shell(ROOM, 0.2)
	var decay = func(): return PropagationManager.query(Vector3.RIGHT, Vector3.LEFT).decay_time
	await wait(0.1)
	var usual = decay.call()
	PropagationManager.reverb_formula = Doubled.new()
	expect(decay.call() / usual, 2)
	notes.rays = PropagationManager.reverb_formula.seen
	await clap("doubled", Vector3.RIGHT, 1.5)
	PropagationManager.reverb_formula = null

	var zone = room(Vector3.ZERO)
	zone.reverb_mode = AudioZone3D.REVERB_MODE_MEASURED
	usual = decay.call()
	zone.reverb_formula = Doubled.new()
	expect(snappedf(decay.call() / usual, 0.1), 2)
	zone.reverb_formula = Broken.new()
	expect(decay.call(), usual)
	walls.set_meta("acoustic_material", absorbing(0.05))
	await wait(0.5)
	expect(decay.call() > 4 * usual, true)

	zone.reverb_mode = 9
	zone.reverb_profile = PropagationReverbProfile.new()
	zone.reverb_profile.decay_time = NAN
	zone.reverb_profile.level_db = 400
	PropagationManager.max_reverbs = 99


## Notes the mean power of each speaker's meter. Godot's recordings of surround sound are noise.
func meters(label, seconds):
	var powers = []
	powers.resize(2 * AudioServer.get_bus_channels(0))
	powers.fill(0.0)
	spans[label] = [now(), now() + seconds]
	for frame in seconds * fps:
		await wait(1 / fps)
		for pair in AudioServer.get_bus_channels(0):
			var left = AudioServer.get_bus_peak_volume_left_db(0, pair)
			var right = AudioServer.get_bus_peak_volume_right_db(0, pair)
			powers[2 * pair] += db_to_linear(2 * left) / (seconds * fps)
			powers[2 * pair + 1] += db_to_linear(2 * right) / (seconds * fps)
	notes[label] = powers


func speakers():
	lined(Vector3.ZERO, ROOM, 0.9)
	lined(Vector3(13, 2.5, 0), HALL, 0.1)
	portal(Vector3(3, 0, 0))
	camera.rotation.y = PI / 2
	clap("door behind", Vector3(12, 0, 4), 3.5, {"volume_db": 20, "max_db": 20})
	await wait(0.3)
	await meters("early", 0.5)
	await wait(0.5)
	await meters("a second later", 0.5)
	await wait(2)
	camera.position = Vector3(18, 0, -3)
	hiss(Vector3(6, 0, 4))
	await wait(3)
	await meters("in the hall", 3)


func scene_changes():
	var level = Node3D.new()
	var zone = lined(Vector3.ZERO, HALL, 0.02)
	zone.reparent(add(level))
	var source = hiss(Vector3(5, 0, 0))
	source.reparent(level)
	await hold("playing")
	get_tree().paused = true
	await hold("paused")
	get_tree().paused = false
	await wait(2)
	level.free()
	await wait(0.5)
	await span("unloaded", 0.5)
	expect(stat("reverbs"), 0)

	var after = []
	for turns in [1, 30]:
		for turn in turns:
			var parts = [lined(Vector3.ZERO, HALL, 0.02), hiss(Vector3(5, 0, 0))]
			await wait(0.15)
			parts.map(func(part): part.free())
		await wait(1)
		after.append(counts())
	expect(after[1], after[0])


func quit_while_ringing():
	lined(Vector3.ZERO, HALL, 0.02)
	hiss(Vector3(5, 0, 0))
	await get_tree().create_timer(1).timeout
	expect(stat("reverbs"), 1)
	notes.peak_db = AudioServer.get_bus_peak_volume_left_db(
		AudioServer.get_bus_index("PropagationMix0"), 0
	)
