extends "res://cases/budgets.gd"
## Large jobs aboard something that moves, against the clock.


## The gain at each sensor of each of many noises, in a carriage of two rooms.
func heard_aboard(speed, ticks_after_solve):
	var train = add(Node3D.new())
	for node in [room(Vector3.ZERO), room(Vector3(6, 0, 0)), portal(Vector3(3, 0, 0))]:
		node.reparent(train)
	var gains = []
	var ticks = []
	for index in 150:
		var ear = add(HearingSensor3D.new(), Vector3(4 + index / 40.0, 0, sin(index) * 2), train)
		ear.threshold_db = -90
		var on_heard = func(_source, result):
			gains.append(result.gain_db)
			ticks.append(Engine.get_physics_frames())
		ear.heard.connect(on_heard)
	var engine = func(): train.position.z += speed / fps
	get_tree().physics_frame.connect(engine)
	await wait(0.2)
	# In every fourth tick the rooms are polled, which must not hide that they are moving.
	var solves = stat("solves")
	await until("a solve", func(): return stat("solves") > solves)
	for step in ticks_after_solve:
		await get_tree().physics_frame
	var made = Engine.get_physics_frames()
	for index in 40:
		PropagationManager.emit_noise(train.position + Vector3(0, 0, index / 20.0), 0, null)
	await until("every noise", func(): return gains.size() == 6000)
	expect([ticks[-1] - made > 1, ticks[-1] - made <= 16], [true, true])
	get_tree().physics_frame.disconnect(engine)
	train.free()
	gains.sort()
	return gains


func noises_aboard():
	var at_rest = await heard_aboard(0, 1)
	for ticks in [1, 2, 3, 4]:
		var under_way = await heard_aboard(35, ticks)
		var errors = range(at_rest.size()).map(func(it): return absf(at_rest[it] - under_way[it]))
		expect([ticks, errors.max() < 0.1, at_rest[0] > -60], [ticks, true, true])


func area_at(point):
	var query = PhysicsPointQueryParameters3D.new()
	query.position = point
	query.collide_with_areas = true
	return get_world_3d().direct_space_state.intersect_point(query).map(
		func(it): return it.collider
	)


## A row of 100 cabins and their doorways, with the camera in the first.
func ship_of_cabins():
	var ship = add(Node3D.new())
	for index in 100:
		room(Vector3(6 * index, 0, 0)).reparent(ship)
	for index in 99:
		portal(Vector3(6 * index + 3, 0, 0)).reparent(ship)
	camera.reparent(ship)
	return ship


func sail(ship, ticks):
	for step in ticks:
		await get_tree().physics_frame
		ship.position.z += 0.6
		ship.rotation += Vector3(0.0002, 0.0005, 0)
		await get_tree().process_frame


func large_ship():
	var ship = ship_of_cabins()
	var cabins = ship.get_children()
	var home = cabins[70].global_position
	await sail(ship, 20)
	expect([area_at(home + Vector3.BACK * 3), area_at(cabins[70].global_position)], [[], []])
	expect(cabins[70].is_transform_notification_enabled(), false)
	cabins[5].free()
	cabins[6].reparent(self)
	await tick()
	expect(area_at(cabins[6].global_position), [cabins[6]])
	await sail(ship, 2)
	for step in 60:
		await tick()
	expect(area_at(cabins[70].global_position), [cabins[70]])
	expect(cabins[70].is_transform_notification_enabled(), true)
	ship.position.y = 50
	await wait(0.2)
	expect(area_at(cabins[70].global_position), [cabins[70]])
	expect(PropagationManager.get_zone_at(cabins[70].global_position), cabins[70])


func life_aboard():
	var ship = ship_of_cabins()
	var leaf = add(Node3D.new(), Vector3(9, 0, 0), ship)
	var follower = add(PortalDoorFollower3D.new(), Vector3.ZERO, leaf)
	follower.closed_transform = leaf.transform.rotated_local(Vector3.UP, PI / 2)
	follower.open_transform = leaf.transform
	ship.get_child(101).door_source = follower
	var hum = sound(looped(tones([500])), Vector3(19, 0, 1.5))
	hum.reparent(ship)
	var deck = add(Node3D.new(), Vector3.ZERO, ship)
	ship.get_child(3).reparent(deck)
	var levels = {false: [], true: []}
	for is_under_way in levels:
		for change in [
			[leaf, "transform", follower.open_transform],
			[leaf, "transform", follower.closed_transform],
			[deck, "position", Vector3(0, 20, 0)],
			[deck, "position", Vector3.ZERO]
		]:
			change[0].set(change[1], change[2])
			if is_under_way:
				await sail(ship, 120)
			else:
				await wait(2)
			levels[is_under_way].append(level_of(hum))
	expect(follower.is_transform_notification_enabled(), false)
	leaf.transform = follower.open_transform
	PropagationManager.query(hum.global_position, camera.global_position)
	leaf.transform = follower.closed_transform
	await sail(ship, 30)
	notes.after_a_peek = level_of(hum)
	notes.at_rest = levels[false]
	notes.under_way = levels[true]
	await wait(1)
	var swings = []
	follower.open_progress_changed.connect(swings.append.bind(true))
	leaf.transform = follower.open_transform
	await wait(0.1)
	expect(swings, [true])
	await sail(ship, 30)
	camera.reparent(self)
	ship.free()
	await wait(0.1)
	expect(stat("zones"), 0)


func bake_under_way():
	var baker = row_of_sheds(100)
	var litter = range(50).map(func(_index): return add(Node3D.new()))
	var sail = func(): position += Vector3(1, 0, 0.3)
	get_tree().process_frame.connect(sail)
	baker.bake_async()
	litter.map(func(node): node.free())
	expect(await baker.bake_finished, true)
	get_tree().process_frame.disconnect(sail)
	expect(baker.get_child_count(), 101)
	for index in 100:
		var middle = position + Vector3(index % 10, 0, floori(index / 10.0)) * 3.5
		expect(PropagationManager.get_zone_at(middle).outdoors, false)
