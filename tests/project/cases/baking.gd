extends "res://solids.gd"
## The house has rooms at X = -3 and 3, and a 1 x 2 m doorway at DOOR in a wall 1 m thick.

const DOOR = Vector3(0, -0.5, 2)
const WEST = Vector3(-3, 0, 0)
const EAST = Vector3(3, 0, 0)

var baker = AudioZoneBaker3D.new()
var endings = []


class ScriptedDoor:
	extends StaticBody3D

	func get_open_progress():
		return 0.5


func _ready():
	baker.name = "Baker"
	add(baker).bake_finished.connect(endings.append)


func names():
	return baker.get_children().map(func(child): return String(child.name))


func portals():
	return baker.find_children("*", "AudioPortal3D", false, false)


func zone_at(point):
	return PropagationManager.get_zone_at(point)


func expect_house(place = Transform3D()):
	expect([baker.get_child_count(), portals().size()], [4, 1])
	var sides = [zone_at(place * WEST), zone_at(place * EAST)]
	var door = portals()[0]
	expect(door.zone_a != door.zone_b and door.zone_a in sides and door.zone_b in sides, true)
	expect(door.global_position.distance_to(place * DOOR) < 0.15, true)
	var size = door.get_child(0).shape.size
	expect(Vector2(size.x, size.y).distance_to(Vector2(1, 2)) < 0.05 and size.z > 1.3, true)
	for zone in sides:
		expect([zone.get_child_count(), snappedf(zone.get_child(0).shape.size.y, 0.01)], [1, 3.0])
	expect(zone_at(place * Vector3(8, 0, 0)).outdoors, true)


func meshes():
	var root = add(Node3D.new())
	for box in house_boxes():
		var instance = add(MeshInstance3D.new(), box[0], root)
		instance.mesh = BoxMesh.new()
		instance.mesh.size = box[1]
	return root


func kinds():
	var places = [
		Transform3D(),
		Transform3D(Basis(Vector3.UP, 0.6).scaled(Vector3(-1, 1, 1)), Vector3(900, 40, -70))
	]
	for kind in ["boxes", "hulls", "mesh", "csg", "grid", "meshes", "bare csg", "bare grid"]:
		for place in places:
			var root = meshes() if kind == "meshes" else house(kind.trim_prefix("bare "))
			root.transform = place
			if kind == "bare csg":
				root.use_collision = false
			elif kind == "bare grid":
				root.mesh_library.set_item_shapes(0, [])
				root.mesh_library.set_item_mesh(0, BoxMesh.new())
			expect([kind, baker.bake()], [kind, true])
			expect_house(place)
			root.free()
			baker.get_children().map(func(child): child.free())


## Bakes a hut on each kind of ground, with round pillars and a roof that is a polygon.
func shapes():
	var terrain = HeightMapShape3D.new()
	terrain.map_width = 41
	terrain.map_depth = 31
	for floor_shape in [terrain, WorldBoundaryShape3D.new()]:
		var body = add(shaped(StaticBody3D.new(), floor_shape))
		for side in [-1, 1]:
			boxed(body, Vector3(0.2, 3, 8)).get_child(-1).position = Vector3(4 * side, 1.5, 0)
			boxed(body, Vector3(8, 3, 0.2)).get_child(-1).position = Vector3(0, 1.5, 4 * side)
		for shape in [SphereShape3D.new(), CapsuleShape3D.new(), CylinderShape3D.new()]:
			shaped(body, shape).get_child(-1).position = Vector3(body.get_child_count() - 7, 0.5, 2)
		var roof = CollisionPolygon3D.new()
		roof.polygon = [Vector2(-4.2, 3), Vector2(4.2, 3), Vector2(0, 3.4)]
		roof.depth = 8.4
		body.add_child(roof)
		baker.bake()
		expect(names(), ["Outdoors", "Room1"])
		var size = baker.get_node("Room1/Shape").shape.size
		expect(size.distance_to(Vector3(7.8, 3, 7.8)) < 0.02, true)
		body.free()


## The walls are colliders, and the roof is only a mesh.
func sources():
	var walls = house("boxes")
	walls.get_child(7).free()
	for piece in meshes().get_children():
		piece.visible = piece.get_index() == 7
	baker.geometry_source = AudioZoneBaker3D.GEOMETRY_SOURCE_BOTH
	block(DOOR, Vector3(1, 2, 1)).collision_layer = 2
	baker.bake()
	expect(portals(), [])
	baker.collision_mask = 1
	for source in [baker.GEOMETRY_SOURCE_COLLIDERS, baker.GEOMETRY_SOURCE_MESHES]:
		baker.geometry_source = baker.GEOMETRY_SOURCE_BOTH
		baker.bake()
		expect_house()
		baker.geometry_source = source
		baker.bake()
		expect([source, baker.has_node("Room1")], [source, false])


func leaf(body, at = Vector3(0, 0, 0.5), parent = self):
	boxed(body, Vector3(0.06, 2, 1)).get_child(0).position = at
	return add(body, DOOR - at if parent == self else Vector3.ZERO, parent)


func expect_swing(hinge, shut):
	baker.bake()
	expect_house()
	var progress = [0, 70, -90].map(
		func(degrees):
			hinge.rotation_degrees.y = shut + degrees
			return portals()[0].get_open_progress()
	)
	expect(
		[progress[0], progress[1] > 0.5 and progress[1] < 0.8, progress[2] > 0.95],
		[0.0, true, true]
	)
	var source = portals()[0].door_source
	baker.bake()
	expect(portals()[0].door_source, source)
	hinge.free()
	baker.bake()
	expect(
		[portals()[0].door_source, portals()[0].leaves, portals()[0].get_child_count()],
		[null, [], 1]
	)


func animated():
	var body = AnimatableBody3D.new()
	body.sync_to_physics = false
	return body


func doors():
	house("boxes")
	expect_swing(leaf(animated()), 0)
	for degrees in [30, 90, -90]:
		var ajar = leaf(animated())
		ajar.rotation_degrees.y = degrees
		expect_swing(ajar, 0)
	expect_swing(leaf(RigidBody3D.new(), Vector3.ZERO), 0)

	var pivot = add(Node3D.new(), DOOR + Vector3.FORWARD / 2)
	leaf(animated(), Vector3.ZERO, pivot).position.z = 0.5
	expect_swing(pivot, 0)

	var still = leaf(StaticBody3D.new())
	var follower = add(PortalDoorFollower3D.new(), Vector3.ZERO, still)
	follower.closed_transform = still.transform
	still.rotation_degrees.y = 90
	follower.open_transform = still.transform
	baker.bake()
	expect(portals()[0].door_source, follower)
	expect_swing(still, 0)

	# The first release saved a follower for each door, with two equal poses for a sliding one.
	var slider = leaf(animated(), Vector3.ZERO)
	for travel in [1, 0]:
		var saved = portals()[0].door_source
		if not saved:
			saved = add(PortalDoorFollower3D.new(), Vector3.ZERO, portals()[0])
		saved.set_meta("_baked_door", true)
		saved.door = slider
		saved.closed_transform = slider.transform
		saved.open_transform = slider.transform.translated(Vector3.BACK * travel)
		portals()[0].door_source = saved
		baker.bake()
		expect(portals()[0].door_source, saved if travel else null)
	slider.position.z += 0.5
	expect(snappedf(portals()[0].get_open_progress(), 0.05), 0.5)
	slider.free()

	var scripted = leaf(ScriptedDoor.new())
	baker.bake()
	expect([portals()[0].door_source, portals()[0].get_open_progress()], [scripted, 0.5])
	scripted.free()

	block(DOOR, Vector3(0.9, 1.6, 0.9), RigidBody3D.new())
	block(DOOR, Vector3(0.3, 2, 0.9), CharacterBody3D.new())
	block(DOOR, Vector3(0.1, 2, 1)).add_to_group("audio_bake_ignore")
	baker.bake()
	expect_house()
	expect([portals()[0].door_source, portals()[0].leaves], [null, []])


func surfaces():
	var walls = house("boxes")
	var pane = block(DOOR, Vector3(0.02, 2, 1))
	baker.bake()
	expect([portals()[0].leaves, zone_at(WEST).acoustic_material], [[pane], null])
	expect(portals()[0].get_open_progress(), 0.0)
	made_of(pane, "glass").add_to_group("audio_glazing")
	made_of(walls, "concrete")
	baker.bake()
	expect_house()
	expect(portals()[0].get_transmission(), load(MATERIALS % "glass").transmission)
	expect(
		zone_at(WEST).acoustic_material.absorption_low, load(MATERIALS % "concrete").absorption_low
	)

	# The west room's far wall is 21 of its 142 square metres.
	made_of(walls.get_child(3), "curtain")
	zone_at(EAST).acoustic_material.scattering = 0.9
	pane.free()
	baker.bake()
	var lining = ["concrete", "curtain"].map(func(it): return load(MATERIALS % it).absorption_high)
	var share = inverse_lerp(lining[0], lining[1], zone_at(WEST).acoustic_material.absorption_high)
	expect(absf(share - 21 / 142.0) < 0.04, true)
	expect(
		[zone_at(EAST).acoustic_material.scattering, portals()[0].get_transmission()], [0.9, 1.0]
	)


func again():
	var walls = house("boxes")
	baker.bake()
	expect(names(), ["Outdoors", "Room1", "Room2", "Door_Room1_Room2"])
	var before = baker.get_children()
	var east = zone_at(EAST)
	var hum = add(Marker3D.new(), Vector3.ONE, east)
	var hum_at = hum.global_position
	zone_at(WEST).name = "Kitchen"
	zone_at(WEST).base_volume_db = -3
	portals()[0].base_transmission = 0.5

	# Move the dividing wall, so that the kitchen becomes the larger room.
	for index in 3:
		walls.get_child(index).position.x += 0.6
	baker.bake()
	expect(baker.get_children(), before)
	expect([zone_at(Vector3(-0.1, 0, -2)).name, hum.global_position], [&"Kitchen", hum_at])
	expect(
		[absf(portals()[0].position.x - 0.6) < 0.15, portals()[0].base_transmission], [true, 0.5]
	)

	for index in 3:
		walls.get_child(index).disabled = true
	baker.bake()
	expect([zone_at(EAST).name, zone_at(EAST).base_volume_db, portals()], [&"Kitchen", -3.0, []])
	expect([hum.get_parent(), hum.global_position], [baker, hum_at])

	for index in 3:
		walls.get_child(index).disabled = false
	var own = room(EAST, Vector3(5, 3, 7))
	baker.bake()
	expect([zone_at(EAST), baker.get_child_count()], [own, 4])
	expect(own in [portals()[0].zone_a, portals()[0].zone_b], true)

	var kitchen = zone_at(WEST).get_child(0)
	kitchen.shape.size.y = 2.5
	portals()[0].position.y += 0.1
	var kept = [baker.get_children(), kitchen.shape.size, portals()[0].transform]
	baker.bake()
	expect([baker.get_children(), kitchen.shape.size, portals()[0].transform], kept)


func in_the_background():
	var walls = house("boxes")
	var steps = []
	baker.cell_size = 0.1
	baker.bake_progress.connect(steps.append)
	baker.bake_async()
	baker.cancel()
	expect([await baker.bake_finished, names(), baker.is_baking()], [false, [], false])

	get_tree().paused = true
	baker.bake_async()
	baker.bake_async()
	expect([baker.is_baking(), names()], [true, []])
	position = Vector3(50, 0, 0)
	expect(await baker.bake_finished, true)
	get_tree().paused = false
	expect_house(transform)
	var sorted = steps.duplicate()
	sorted.sort()
	expect([steps.size() > 2, sorted, steps[-1] <= 1], [true, steps, true])

	var before = baker.get_children()
	walls.get_child(0).disabled = true
	baker.bake_async()
	remove_child(baker)
	expect([await baker.bake_finished, baker.get_children()], [false, before])
	add_child(baker)
	baker.bake_async()
	baker.bake_finished.connect(func(_succeeded): baker.queue_free())
	await baker.bake_finished
	expect(endings, [false, true, false, true])

	var other = add(AudioZoneBaker3D.new())
	other.bake_async()
	await wait(0.05)
	other.free()
	add(AudioZoneBaker3D.new()).bake_async()


func refusals():
	expect(baker.bake(), false)
	ground()
	expect(baker.bake(), false)
	house("boxes")
	baker.bake()
	var before = baker.get_children()
	block(Vector3(0, 30, 0), Vector3(400, 1, 400))
	block(Vector3(0, -3, 0), Vector3(400, 1, 400))
	baker.cell_size = NAN
	for attempt in 3:
		baker.bake_async()
		expect([await baker.bake_finished, baker.get_children()], [false, before])
	remove_child(baker)
	baker.bake_async()
	expect(await baker.bake_finished, false)
	baker.queue_free()
	await wait(0.05)


## A tone is heard from the next room, while the wall between is knocked out and built again.
func swap():
	var walls = house("boxes")
	camera.position = WEST
	baker.bake()
	for source in [bed(tones([200]), EAST), sound(looped(tones([200])), EAST)]:
		var label = source.get_class()
		for other in get_children().filter(func(child): return child.has_method("stop")):
			other.playing = other == source
		await hold(label + " before")
		for step in ["same", "open", "shut"]:
			for index in 3:
				walls.get_child(index).disabled = step == "open"
			var start = now()
			baker.bake_async()
			await baker.bake_finished
			await hold(label + " " + step, 0.5)
			spans[label + " to " + step] = [start, now()]
