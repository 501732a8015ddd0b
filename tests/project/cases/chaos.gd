extends "res://players.gd"
## Makes bursts of random changes, called storms, in real time. After each storm, every node is
## freed and the output must fall silent.

const CLASSES = [
	"AudioZone3D",
	"AudioZone3D",
	"AudioPortal3D",
	"AudioPortal3D",
	"PropagatedSound3D",
	"PropagatedSound3D",
	"PropagatedSound3D",
	"PropagatedSound3D",
	"AudioStreamPlayer3D",
	"AudioStreamPlayer3D",
	"AudioStreamPlayer3D",
	"AmbientSource3D",
	"HearingSensor3D",
	"PortalDoorSource",
	"PortalDoorFollower3D",
	"AudioListenerZoneTracker3D",
	"SoundVisualizer3D",
	"StaticBody3D",
	"Camera3D",
]
const NUMBERS = [NAN, INF, -INF, 0.0, -1.0, 1e30, -1e30, 1e-30, 0.1, 0.5, 1.0, 2.0, 20.0, 500.0]
const SIGNALS = [
	"finished", "heard", "listener_entered", "listener_exited", "open_progress_changed"
]
## Godot logs errors for bad values on its own players, so those get only good ones.
const PLAYER_CHANGES = {
	"bus": ["Master", "Effects", "Missing", "PropagationCapture0"],
	"volume_db": [-INF, -20.0, 0.0, 80.0],
	"max_distance": [0.0, 5.0],
	"max_polyphony": [1, 3],
	"pitch_scale": [0.5, 1.0, 4.0],
	"stream_paused": [true, false],
	"doppler_tracking": [0, 2],
	"process_mode": [PROCESS_MODE_INHERIT, PROCESS_MODE_DISABLED],
	"metadata/priority": [1, "high"],
	"metadata/reverb_send_db": [6.0, NAN],
}
const STORM_SECONDS = 8
const MOST_NODES = 120
## Each storm begins with this many sounds in earshot, so that its changes affect live voices.
const CROWD = 12

var random = RandomNumberGenerator.new()
var capture = AudioEffectCapture.new()
var nodes = []
var streams = []
var resources = []
var layouts = []
## The nodes that are emitting a signal. Godot itself forbids freeing those at once.
var emitters = []
var is_stormy = false
var peak = 0.0
var tally = {
	"changes": 0, "from_signals": 0, "samples": 0, "most_voices": 0, "adopted": 0, "loudest": 0.0
}


func storms():
	process_mode = PROCESS_MODE_ALWAYS
	random.seed = OS.get_environment("CHAOS_SEED").to_int()
	await get_tree().process_frame
	prepare()
	var settings = {}
	for property in own_properties(PropagationManager):
		settings[property.name] = PropagationManager.get(property.name)
	notes.calms = []
	# Time is counted in mixed samples, since the audio thread lags real time on a busy machine.
	var end = AudioServer.get_mix_rate() * OS.get_environment("CHAOS_SECONDS").to_int()
	while tally.samples < end or notes.calms.size() < 3:
		var samples_before = tally.samples
		change_scene()
		await gather_crowd()
		is_stormy = true
		for frame in STORM_SECONDS * 60:
			for change in 3:
				act()
			await listen()
		is_stormy = false
		for setting in settings:
			PropagationManager.set(setting, settings[setting])
		await calm()
		if tally.samples == samples_before:
			push_error("the audio thread has stopped")
			break
	notes.merge(tally)
	PropagationManager.listener_zone_changed.disconnect(on_signal)


func prepare():
	camera.free()
	capture.buffer_length = 10
	var short = tones([300])
	short.data = short.data.slice(0, 9600)
	var pool = AudioStreamRandomizer.new()
	pool.add_stream(0, short)
	var endless = looped(noise())
	endless.loop_end = 48000
	streams = [short, short, looped(noise()), endless, noise(), pool, AudioStreamPolyphonic.new()]
	streams += [AudioStreamWAV.new(), null]
	var curve = Curve.new()
	curve.add_point(Vector2(0.3, 0.5))
	resources = [curve, PropagationMaterial.new(), PropagationReverbProfile.new()]
	resources.append(PropagationReverbFormula.new())
	layouts.append(AudioServer.generate_bus_layout())
	add_bus("Effects")
	layouts.append(AudioServer.generate_bus_layout())
	PropagationManager.listener_zone_changed.connect(on_signal.bind(PropagationManager))
	swap_layout()


func gather_crowd():
	var stream = looped(noise())
	for index in CROWD:
		var node = PropagatedSound3D.new()
		node.stream = stream
		node.volume_db = -20
		node.autoplay = true
		nodes.append(add(node, Vector3(0.1, 0.1, -0.1), get_tree().current_scene))
	for frame in 10:
		await listen()


func listen():
	await get_tree().process_frame
	peak = 0.0
	var frames = capture.get_buffer(capture.get_frames_available())
	for frame in frames:
		peak = maxf(peak, frame.length()) if frame.is_finite() else INF
		if peak == INF:
			push_error("a sample is not finite")
			break
	tally.samples += frames.size()
	tally.loudest = maxf(tally.loudest, peak)
	tally.most_voices = maxi(tally.most_voices, stat("voices"))
	tally.adopted += stat("adopted")
	return not frames.is_empty()


func calm():
	get_tree().paused = false
	Engine.time_scale = 1
	get_tree().current_scene.free()
	for frame in 600:
		if await listen() and peak < 1e-5 and stat("voices") + stat("reverbs") == 0 and frame > 30:
			break
	expect(
		[
			stat("voices"),
			stat("sounds"),
			stat("reverbs"),
			stat("zones"),
			stat("adopted"),
			peak < 1e-5
		],
		[0, 0, 0, 0, 0, true]
	)
	var players = PropagationManager.find_children("*", "AudioStreamPlayer3D", true, false)
	expect(players.filter(func(player): return player.playing), [])
	expect(Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT), 0)
	# Buses add to the object count, so the same layout is restored before each count.
	layouts[2] = null
	AudioServer.set_bus_layout(layouts[0])
	AudioServer.add_bus_effect(0, capture)
	for frame in 10:
		await listen()
	(
		notes
		. calms
		. append(
			{
				"kilobytes": resident_kilobytes(),
				"objects": counts()[3],
				"players": players.size(),
				"captures": capture_buses().size(),
			}
		)
	)


## Godot's monitors miss the addon's memory, so this asks Linux. File-backed pages are left out.
func resident_kilobytes():
	var status = FileAccess.open("/proc/self/statm", FileAccess.READ)
	var pages = status.get_line().split_floats(" ") if status else [0, 0, 0]
	return 4 * (pages[1] - pages[2])


func pick(choices):
	return choices[random.randi() % choices.size()] if choices else null


func somewhere():
	return Vector3(random.randf_range(-9, 9), random.randf_range(-1, 1), random.randf_range(-9, 9))


func own_properties(object):
	var all = ClassDB.class_get_property_list(object.get_class(), true)
	return all.filter(func(it): return not it.type in [TYPE_NIL, TYPE_CALLABLE])


func on_signal(first = null, second = null, third = null):
	if is_stormy and emitters.size() < 3 and random.randf() < 0.3:
		var emitter = third if third else second if second else first
		emitters.append(emitter)
		tally.from_signals += 1
		act()
		emitters.pop_back()


func act():
	tally.changes += 1
	nodes = nodes.filter(func(node): return is_instance_valid(node) and node.is_inside_tree())
	var node = pick(nodes)
	var roll = random.randf()
	if roll < 0.16 or not node:
		spawn()
	elif roll < 0.16 + 0.1 * nodes.size() / MOST_NODES:
		remove(node)
	elif roll < 0.31:
		var parent = pick(nodes + [get_tree().current_scene])
		if parent != node and not node.is_ancestor_of(parent):
			node.reparent(parent, false)
	elif roll < 0.5:
		move(node)
	elif roll < 0.7:
		mistreat(pick([node, node, node, node, pick(resources.slice(1)), PropagationManager]))
	elif roll < 0.992:
		use(node)
	else:
		pick([change_scene, swap_layout, swap_layout, pause, pause, pause, scale_time]).call()


func spawn():
	var node = ClassDB.instantiate(pick(CLASSES))
	if node is AudioZone3D:
		boxed(node, ROOM).outdoors = random.randf() < 0.15
	elif node is AudioPortal3D or node is StaticBody3D:
		boxed(node, Vector3(1, 2, 2 if node is Area3D else 5))
	elif "stream" in node:
		node.stream = pick(streams)
		node.autoplay = true
	for label in SIGNALS:
		if node.has_signal(label):
			node.connect(label, on_signal.bind(node))
	move(node)
	get_tree().current_scene.add_child(node)
	nodes.append(node)


func remove(node):
	var is_emitting = func(it):
		return is_instance_valid(it) and (it == node or node.is_ancestor_of(it))
	if emitters.any(is_emitting) or random.randf() < 0.5:
		node.queue_free()
	else:
		node.free()


func move(node):
	if node is AudioZone3D:
		node.position = somewhere().snapped(Vector3(6, 6, 6))
	elif node is AudioPortal3D:
		node.rotation.y = pick([0, PI / 2])
		node.position = somewhere().snapped(Vector3(6, 6, 6)) + node.basis.z * 3
	elif node is Node3D:
		node.position = somewhere()


func mistreat(object):
	if object is AudioStreamPlayer3D:
		var key = pick(PLAYER_CHANGES.keys())
		object.set(key, pick(PLAYER_CHANGES[key]))
		return
	# Godot's own nodes, and its physics, log errors for a position that is not finite.
	if (object is PropagatedSound3D or object is HearingSensor3D) and random.randf() < 0.1:
		if object.get_child_count() == 0:
			nodes.erase(object)
			object.position.x = pick(NUMBERS)
	var property = pick(own_properties(object))
	if not property or ClassDB.class_get_api_type(object.get_class()) != ClassDB.API_EXTENSION:
		return
	match property.type:
		TYPE_FLOAT:
			object.set(property.name, pick(NUMBERS))
		TYPE_INT:
			object.set(property.name, pick([-1, 0, 1, 2, 3, 40, 2_000_000_000]))
		TYPE_BOOL:
			object.set(property.name, random.randf() < 0.7)
		TYPE_STRING_NAME:
			object.set(
				property.name, pick(["Master", "Effects", "Missing", "", "PropagationVoice0"])
			)
		TYPE_TRANSFORM3D:
			object.set(property.name, Transform3D().translated(Vector3.ONE * pick(NUMBERS)))
		TYPE_OBJECT:
			var fits = func(it): return is_instance_valid(it) and it.is_class(property.class_name)
			object.set(property.name, pick((nodes + streams + resources).filter(fits) + [null]))


func use(node):
	var place = somewhere() * (pick(NUMBERS) if random.randf() < 0.1 else 1)
	if node is PropagatedSound3D:
		var start = pick(NUMBERS) if random.randf() < 0.2 else 0.0
		(
			pick(
				[
					node.play.bind(start),
					node.play,
					node.seek.bind(start),
					node.stop,
					node.get_arrivals
				]
			)
			. call()
		)
	elif node is AudioStreamPlayer3D:
		var group = [node.add_to_group, node.remove_from_group][random.randi() % 2]
		var swap = node.set_stream.bind(pick(streams))
		var opt = group.bind("audio_propagation_ignore")
		pick([node.play, node.play, node.play, node.seek.bind(0.1), node.stop, swap, opt]).call()
	elif node is AmbientSource3D:
		pick([node.play, node.stop, node.get_arrivals]).call()
	elif node is HearingSensor3D:
		node.poll()
	elif node is PortalDoorSource:
		node.open_progress = random.randf()
	elif node is Camera3D:
		node.make_current()
	elif node is AudioZone3D:
		PropagationManager.play_at(
			pick(streams), place, pick([0, -20, NAN]), pick(["Master", "Effects"])
		)
	elif node is AudioPortal3D:
		var result = PropagationManager.query(place, somewhere())
		expect(is_finite(result.total_db + result.distance + result.direction.x), true)
	else:
		PropagationManager.emit_noise(place, pick(NUMBERS), node as Node3D)


func change_scene():
	if get_tree().current_scene and get_tree().current_scene != get_parent():
		get_tree().current_scene.queue_free()
	var scene = Node3D.new()
	scene.add_child(Camera3D.new())
	get_tree().root.add_child(scene)
	get_tree().current_scene = scene
	nodes = []
	for index in 30:
		spawn()


func swap_layout():
	layouts.resize(3)
	if not layouts[2] or random.randf() < 0.3:
		layouts[2] = AudioServer.generate_bus_layout()
	AudioServer.set_bus_layout(pick(layouts))
	if AudioServer.get_bus_effect_count(0) == 0:
		AudioServer.add_bus_effect(0, capture)


func pause():
	get_tree().paused = random.randf() < 0.4


func scale_time():
	Engine.time_scale = pick([0, 1, 1, 4])
