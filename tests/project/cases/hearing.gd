extends "res://rig.gd"
## These run with no camera and no audio device.

var events = []


class Scripted:
	extends PropagatedSound3D
	var moves = 0

	func _notification(what):
		moves += int(what == NOTIFICATION_TRANSFORM_CHANGED)


func _init():
	camera.free()


func tick():
	for frame in 2:
		await get_tree().physics_frame


func sensor(at, threshold_db = -40):
	var node = add(HearingSensor3D.new(), at)
	node.threshold_db = threshold_db
	node.heard.connect(func(source, result): events.append([node, source, result]))
	return node


func queries():
	var open_air = PropagationManager.query(Vector3(10, 0, 0), Vector3.ZERO)
	expect([open_air.audible, open_air.direction, open_air.portals], [true, Vector3.RIGHT, []])
	expect(open_air.gain_db, -20)
	expect(open_air.delay, 10 / 343.0)

	var portals = row(3)
	var ask = func(): return PropagationManager.query(Vector3(10, 0, 0), Vector3.ZERO)
	expect(ask.call().portals, [portals[2], portals[1]])
	var leaf = door(portals[1], 0)
	expect(ask.call().gain_db, -40)
	expect(ask.call().cutoff_hz, 500)
	leaf.open_progress = 1
	expect(ask.call().gain_db, -20)

	var hinge = add(Node3D.new())
	var follower = add(PortalDoorFollower3D.new(), Vector3.ZERO, hinge)
	follower.open_transform = Transform3D().rotated(Vector3.UP, 1)
	portals[1].door_source = follower
	await tick()
	expect(ask.call().gain_db, -40)
	var guard = sensor(Vector3.ZERO, -30)
	hinge.rotation.y = 1
	PropagationManager.emit_noise(Vector3(10, 0, 0), 0, null)
	expect(guard.poll().size(), 1)
	# The next noise must be muffled by the door, although the follower has not yet signalled.
	await tick()
	events.clear()
	hinge.rotation.y = 0
	follower.door = hinge
	PropagationManager.emit_noise(Vector3(10, 0, 0), 0, null)
	await tick()
	expect(events, [])
	expect(ask.call().gain_db, -40)
	hinge.rotation.y = 1
	expect(ask.call().gain_db, -20)
	position.z = 100
	expect(ask.call().portals, [])
	position.z = 0

	portals[2].activation_radius = 0.1
	PropagationManager.max_active_zones = 1
	add(Camera3D.new(), Vector3(-50, 0, 0))
	await tick()
	expect(stat("active_zones"), 1)
	expect(ask.call().gain_db, -20)
	portals[2].base_transmission = 0
	expect(
		[ask.call().audible, ask.call().gain_db, ask.call().direction],
		[false, -200.0, Vector3.ZERO]
	)


func noises():
	var portals = row(3)
	portals[2].position.z = 2
	door(portals[0], 0)
	var outside = Vector3(-10, 0, 0)
	var through_the_door = PropagationManager.query(outside, Vector3.ZERO).total_db
	expect(through_the_door > -39.5, true)
	var searches = stat("hearing_searches")
	var guards = [
		sensor(Vector3(12, 0, -2)), sensor(Vector3(6, 0, 0)), sensor(outside, through_the_door + 1)
	]
	for index in 100:
		sensor(Vector3(12, 0, index * 0.01), 0)
	var stone = add(Node3D.new())
	PropagationManager.emit_noise(Vector3.ZERO, 0, stone)
	expect(events, [])
	await tick()
	expect(stat("hearing_searches") - searches, 1)
	expect(
		events.map(func(event): return event.slice(0, 2)), [[guards[1], stone], [guards[0], stone]]
	)
	var result = events[1][2]
	expect(
		[result.portals, result.source, result.source_position],
		[portals.slice(1), stone, Vector3.ZERO]
	)
	expect(result.direction.dot(guards[0].position.direction_to(portals[2].position)) > 0.99, true)
	expect(result.gain_db, PropagationManager.query(Vector3.ZERO, guards[0].position).gain_db)

	events.clear()
	guards[1].process_mode = Node.PROCESS_MODE_DISABLED
	PropagationManager.emit_noise(Vector3.ZERO, 2, stone)
	stone.free()
	guards[0].free()
	await tick()
	expect(events.map(func(event): return event.slice(0, 2)), [[guards[2], null]])
	expect(events[0][2].level_db, through_the_door + 2)
	expect(guards[2].poll().size(), 1)
	expect(guards[2].poll(), [])
	for index in 1000:
		PropagationManager.emit_noise(Vector3(-10, 0, 1), 0, null)
	expect(guards[2].poll().size(), 64)


func sounds():
	row(2)
	var microphone = sensor(Vector3.ZERO)
	sensor(Vector3.ZERO).hear_sounds = false
	var near = sound(noise(), Vector3(2, 0, 0), {"volume_db": -20})
	var far = sound(noise(), Vector3(8, 0, 0))
	sound(noise(), Vector3(8, 0, 0), {"max_distance": 7})
	sound(noise(), Vector3(8, 0, 0), {"volume_db": -30})
	var sources = func(): return microphone.poll().map(func(result): return result.source)
	expect(sources.call(), [far, near])
	await wait(2)
	expect(
		events.map(func(event): return event.slice(0, 2)), [[microphone, near], [microphone, far]]
	)
	expect(sources.call(), [far, near])
	far.stop()
	PropagationManager.play_at(tones([200]), Vector3.ONE)
	await wait(2)
	expect(sources.call(), [null, near])
	expect(sources.call(), [near])
	near.autoplay = false
	near.reparent($Room0)
	await tick()
	expect(events.size(), 3)


func polling_while_a_sound_is_carried():
	var guard = sensor(Vector3.ZERO)
	var cart = add(Node3D.new(), Vector3.RIGHT)
	var engine = sound(looped(noise()), Vector3.ZERO)
	engine.reparent(cart, false)
	add(Camera3D.new())
	for frame in 20:
		await get_tree().physics_frame
		guard.poll()
		cart.position.x += 0.5
		await get_tree().process_frame
		if frame > 10:
			expect(engine.get_arrivals()[0].distance, cart.position.x)


func a_stopped_sound_is_carried():
	var guard = sensor(Vector3.ZERO)
	var cart = add(Node3D.new(), Vector3.RIGHT)
	var horn = add(PropagatedSound3D.new(), Vector3.ZERO, cart)
	var scripted = add(Scripted.new(), Vector3.ZERO, cart)
	horn.stream = looped(noise())
	for journey in 2:
		cart.position.x += 1
		await tick()
		expect(horn.is_transform_notification_enabled(), false)
		var moves = scripted.moves
		cart.position.x += 1
		horn.play()
		for stop in 3:
			await wait(0.2)
			expect(guard.poll()[0].distance, cart.position.x)
			cart.position.x += 1
		expect(scripted.moves - moves >= 3, true)
		horn.stop()


func kept_results():
	var kept = []
	var sources = []
	var guard = add(HearingSensor3D.new())
	var stone = add(Node3D.new())
	guard.heard.connect(
		func(source, result):
			sources.append(typeof(source) == TYPE_OBJECT and is_instance_valid(source))
			if sources.size() % 2 == 0:
				kept.append(result)
	)
	for meters in range(1, 8):
		PropagationManager.emit_noise(Vector3.RIGHT * meters, 0, stone)
		if meters == 7:
			guard.heard.connect(func(_source, _result): stone.free(), CONNECT_ONE_SHOT)
			PropagationManager.emit_noise(Vector3.RIGHT * 8, 0, stone)
		await tick()
	expect(kept.map(func(result): return result.distance), [2.0, 4.0, 6.0, 8.0])
	expect(sources, [true, true, true, true, true, true, true, false])


func sleeping_sensors():
	var guard = sensor(Vector3.ZERO)
	var hears = func():
		events.clear()
		PropagationManager.emit_noise(Vector3.ONE, 0, null)
		await tick()
		return events.size()
	guard.process_mode = Node.PROCESS_MODE_PAUSABLE
	for is_paused in [false, true, false]:
		get_tree().paused = is_paused
		expect(await hears.call(), 0 if is_paused else 1)
	remove_child(guard)
	expect(await hears.call(), 0)
	get_tree().paused = true
	add_child(guard)
	expect(await hears.call(), 0)
	guard.process_mode = Node.PROCESS_MODE_ALWAYS
	expect(await hears.call(), 1)
	# The nearer sensor gets its signal first, and its handler removes the other from the tree.
	sensor(Vector3.ONE).heard.connect(func(_source, _result): remove_child(guard))
	get_tree().paused = false
	expect(await hears.call(), 1)
	guard.free()


func polyphonic_streams():
	var guard = sensor(Vector3.ZERO)
	var source = sound(AudioStreamPolyphonic.new(), Vector3.ONE)
	var playback = source.get_stream_playback()
	await tick()
	expect([events, guard.poll()], [[], []])
	var parts = []
	for count in [1, 2, 3]:
		parts.append(playback.play_stream(noise()))
		await tick()
		expect([events.size(), guard.poll().size()], [count, 1])
	parts.map(playback.stop_stream)
	# The streams finish on the audio thread, which runs in real time, so this has to poll.
	while parts.any(playback.is_stream_playing):
		await tick()
	expect(guard.poll(), [])
	playback.play_stream(noise())
	await tick()
	expect(events.size(), 4)


func other_threads():
	row(2)
	var ask = func(_index): PropagationManager.query(Vector3.ZERO, Vector3(6, 0, 2))
	var task = WorkerThreadPool.add_group_task(ask, 5000)
	while not WorkerThreadPool.is_group_task_completed(task):
		await tick()
	WorkerThreadPool.wait_for_group_task_completion(task)
	expect(PropagationManager.query(Vector3.ZERO, Vector3(6, 0, 2)).audible, true)


## Two guards who shout whenever they hear, and a third who frees the others.
func handlers_that_call_back():
	var guards = [sensor(Vector3.ZERO), sensor(Vector3.ONE)]
	guards[0].heard.connect(
		func(_source, _result): PropagationManager.emit_noise(Vector3.ZERO, 0, guards[0])
	)
	PropagationManager.emit_noise(Vector3.ZERO, 0, null)
	for index in 5:
		await tick()
	expect(events.size() >= 18 and events.size() <= 20, true)
	guards[0].heard.connect(func(_source, _result): guards[1].free(), CONNECT_ONE_SHOT)
	guards[0].heard.connect(func(_source, _result): guards[0].poll())
	await tick()
	expect(is_instance_valid(guards[1]), false)


func bad_input():
	var guard = sensor(Vector3.ZERO)
	for index in 30:
		var result = PropagationManager.query(Vector3(NAN, 0, 0), Vector3.INF)
		expect(
			[result.audible, result.gain_db, result.distance, result.spread],
			[false, -200.0, 0.0, 0.0]
		)
		PropagationManager.emit_noise(Vector3.INF, 0, guard)
		PropagationManager.emit_noise(Vector3.ZERO, NAN, null)
		PropagationManager.emit_noise(Vector3.ZERO, -INF, null)
		guard.threshold_db = NAN
	await tick()
	expect(events, [])
