extends "res://rig.gd"

var events = []


func watch_zones():
	PropagationManager.listener_zone_changed.connect(func(from, to): events.append([from, to]))


func teleport():
	row(1)
	var floors = [$Room0]
	for storey in [1, 2, 3]:
		floors.append(room(Vector3(0, 3 * storey, 0)))
	bed(tones([200]))
	bed(tones([500]), floors[1].position)
	bed(tones([800]), floors[3].position)
	await hold("before")
	watch_zones()
	floors[0].listener_exited.connect(func(): events.append("exited"))
	floors[3].listener_entered.connect(func(): events.append("entered"))
	camera.reparent(floors[3], false)
	await span("jump", 1)
	await hold("after")
	expect(events, ["exited", "entered", [floors[0], floors[3]]])
	expect(PropagationManager.get_listener_zone(), floors[3])


func game_physics():
	row(2)
	bed(tones([200]))
	await hold("alone")
	watch_zones()
	var crate = add(boxed(RigidBody3D.new(), Vector3.ONE), Vector3(-5, 0, 0))
	crate.gravity_scale = 0
	crate.linear_velocity.x = 6
	var trigger = add(boxed(Area3D.new(), Vector3.ONE * 20))
	trigger.audio_bus_override = true
	var target = add(boxed(StaticBody3D.new(), Vector3.ONE), Vector3(0, 0, -5))
	await span("crate", 2)
	expect(events, [])
	expect(trigger.get_overlapping_areas(), [])

	await get_tree().physics_frame
	var ray = PhysicsRayQueryParameters3D.create(Vector3(0, 0, -10), Vector3.ZERO)
	var space = get_world_3d().direct_space_state
	expect(space.intersect_ray(ray).collider, target)
	ray = PhysicsRayQueryParameters3D.create(Vector3(0, 5, 2), Vector3(0, 0, 2), 1 << 31)
	ray.collide_with_areas = true
	expect(space.intersect_ray(ray).collider, $Room0)
	PropagationManager.physics_layer = 20
	await wait(0.1)
	await get_tree().physics_frame
	expect(space.intersect_ray(ray), {})

	trigger.free()
	get_viewport().physics_object_picking = true
	camera.position = Vector3(0, 0, 8)
	target.input_event.connect(func(_a, _b, _c, _d, _e): notes.picked = true)
	var click = InputEventMouseButton.new()
	click.position = get_viewport().get_visible_rect().get_center()
	click.button_index = MOUSE_BUTTON_LEFT
	click.pressed = true
	get_viewport().push_input(click)
	await wait(0.1)

	events.clear()
	await walk("", Vector3(0, 0, 2), 20)
	await walk("", Vector3(6, 0, 2), 20)
	await wait(0.1)
	expect(events.map(func(event): return event[1]), [$Room0, $Room1])


func own_world():
	row(1)
	bed(noise())
	await hold("main")
	var view = viewport("View", Vector3.ZERO)
	view.own_world_3d = true
	var level = get_children().slice(1)
	add_child(view)
	for node in level:
		node.reparent(view)
	camera.position.x = -20
	await hold("own world")
	expect(PropagationManager.get_listener_zone(), view.get_node("Room0"))


func split_screen():
	PropagationManager.max_listeners = 1
	row(1)
	bed(noise())
	await hold("single")
	camera.free()
	var views = [viewport("Player1", Vector3.ZERO), viewport("Player2", Vector3(-20, 0, 0))]
	for order in [[0, 1], [1, 0]]:
		for index in order:
			add_child(views[index])
		await hold("player %d first" % (order[0] + 1))
		views.map(remove_child)
	views.map(add_child)
	add(AudioListener3D.new(), Vector3(-20, 0, 0), views[1]).make_current()
	await hold("chosen")


func no_listener():
	camera.free()
	row(1)
	for index in 3:
		bed(noise())
	await hold("nothing", 3)


func third_person():
	row(1)
	bed(noise())
	await hold("first person")
	camera.position = Vector3(-20, 5, 0)
	camera.rotation_degrees.y = 180
	var tracker = add(AudioListenerZoneTracker3D.new())
	await hold("tracked")
	expect(PropagationManager.get_listener_zone(), $Room0)
	tracker.free()
	await hold("camera")
