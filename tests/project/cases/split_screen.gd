extends "res://players.gd"

const APART = Vector3(20, 0, 0)

var views = []


func _ready():
	has_reverb = true
	camera.free()


func join(at):
	var frame = SubViewportContainer.new()
	frame.name = "Player%d" % (views.size() + 1)
	views.append(viewport("View", at))
	frame.add_child(views[-1])
	add_child(frame)
	return views[-1].get_child(0)


## Each room has a bed, a sound and one of Godot's players, each with a tone of its own.
func sealed_rooms():
	PropagationManager.adopt_players = true
	for index in 2:
		var at = APART * index
		room(at).name = "Room%d" % index
		bed(tones([200 + 100 * index]), at)
		sound(
			looped(tones([500 + 100 * index])), at + Vector3.RIGHT * 2, {"allow_reverb_send": false}
		)
		var adopted = AudioStreamPlayer3D.new()
		adopted.stream = loop_of(tones([800 + 100 * index]))
		adopted.set_meta("allow_reverb_send", false)
		adopted.unit_size = 1
		add(adopted, at + Vector3.LEFT * 2).play()
	var first = join(APART)
	first.rotation.y = PI
	await hold("second alone")
	first.transform = Transform3D()
	await hold("first alone")
	join(APART).rotation.y = PI
	await hold("both")
	expect(PropagationManager.get_listener_zone(), $Room0)
	PropagationManager.max_listeners = 1
	await hold("limited")
	PropagationManager.max_listeners = 4
	$Player2.hide()
	await hold("hidden")
	$Player2.show()
	views[1].render_target_update_mode = SubViewport.UPDATE_DISABLED
	await hold("never updated")
	views[1].render_target_update_mode = SubViewport.UPDATE_ALWAYS
	views[1].get_child(0).position.y = 8
	add(AudioListenerZoneTracker3D.new(), APART)
	await hold("tracked")
	$Player2.free()
	get_child(-1).free()
	await hold("left")


func ringing_rooms():
	for index in 2:
		lined(APART * index, ROOM, 0.05 + 0.15 * index)
	var source = sound(looped(noise()), APART + Vector3.RIGHT * 2)
	var first = join(APART)
	var take = func(label):
		source.play()
		await hold(label)
		source.stop()
		await span(label + ", tail", 1)
	await take.call("alone")
	var second = join(APART + Vector3.FORWARD * 0.5)
	await take.call("side by side")
	first.position = Vector3.ZERO
	second.position = APART
	await take.call("apart")


func deaf_viewport():
	for at in [Vector3.ZERO, APART]:
		join(at)
		add(AudioListenerZoneTracker3D.new(), at + Vector3.FORWARD)
	await wait(0.1)
	notes["listening"] = PropagationManager.check_level().size()
	views[1].audio_listener_enable_3d = false
	notes["deaf"] = PropagationManager.check_level().map(str)


func handover():
	has_reverb = false
	join(Vector3(-4, 0, 0))
	join(Vector3(4, 0, 0))
	var source = sound(looped(tones([200])), Vector3(-2, 0, 0))
	await wait(1)
	await walk("passing", Vector3(2, 0, 0), 1.5, source)
