extends "res://solids.gd"
## Sounds on, in and beside walls and doors.

const KINDS = ["boxes", "hulls", "mesh", "csg", "grid"]


func heard(label, at, settings = {}, parent = self):
	var node = sound(looped(noise()), Vector3.ZERO, settings)
	node.reparent(parent)
	node.global_position = at
	node.play()
	await wait(0.5)
	await span(label, 0.5)
	node.free()
	await wait(0.1)
	await span(label + " tail", 0.2)
	await wait(0.3)


## The wall ahead is a sheet, and the gun is 0.2 m beyond it.
func gun():
	built("mesh", shell_boxes(ROOM, 0.02))
	var player = add(CharacterBody3D.new())
	var settings = {"allow_reverb_send": true}
	camera.reparent(player)
	for zones in ["no zones", "zones"]:
		if zones == "zones":
			outdoors()
			room(Vector3.ZERO)
		for place in [["middle", 0], ["wall", -2.5]]:
			player.position.z = place[1]
			for holder in [["camera", camera], ["character", player], ["level", self]]:
				var label = "%s, %s, %s" % [zones, place[0], holder[0]]
				await heard(label, player.position + Vector3(0, 0, -0.7), settings, holder[1])
	await heard("out of reach", player.position + Vector3(0, 0, -2.2), settings, player)
	camera.reparent(self)
	camera.position = Vector3(0, 1, 2)
	add(AudioListenerZoneTracker3D.new(), Vector3.ZERO, player)
	await heard("tracker", player.position + Vector3(0, 0, -0.7), settings, player)


## The house's walls are 1 m thick. The listener is in its -X room.
func embedded():
	var listener = Vector3(-3, 0, -1)
	var faces = {
		"floor": [Vector3(-4.49, -1.5, 3), Vector3.DOWN],
		"wall": [Vector3(-0.5, 0.2, -2), Vector3.RIGHT],
		"corner": [Vector3(-5.5, -1.5, -3.5), Vector3(-1, -1, 0)],
	}
	camera.position = listener
	var zones = []
	for zoned in [false, true]:
		if zoned:
			zones = [outdoors(), room(Vector3(-3, 0, 0), Vector3(5, 3, 7))]
		for kind in KINDS:
			var walls = house(kind)
			await wait(0.1)
			for face in faces:
				for depth in [0.03, 0.1, 0.15]:
					var at = faces[face][0] + faces[face][1] * depth
					var result = PropagationManager.query(at, listener)
					var excess = result.gain_db + linear_to_db(at.distance_to(listener))
					var label = [zoned, kind, face, depth]
					expect(label + [absf(excess) < 0.1], label + [true])
			# The wall still occludes when the source and the listener are on opposite faces.
			for ends in [[-5.6, -9], [-6.4, -3], [-6.5, -3]]:
				var through = PropagationManager.query(
					Vector3(ends[0], 0, 0), Vector3(ends[1], 0, 0)
				)
				expect([zoned, kind, ends, through.gain_db < -25], [zoned, kind, ends, true])
			if kind == "mesh":
				for depth in [0, 0.14]:
					await heard("%s %s" % [zoned, depth], faces.wall[0] + Vector3.RIGHT * depth)
			walls.free()

	# This zone reaches to within 0.1 m of the wall's outer face, where a sound is still outdoors.
	zones[1].get_child(0).shape.size.x = 6.8
	zones[1].position.x += 0.001
	house("boxes")
	await wait(0.1)
	expect(PropagationManager.query(Vector3(-6.5, 0, 0), Vector3(-9, 0, 0)).audible, true)


## The wall is at x = 3, and its doorway is 1 m wide and 2 m high.
func rattle():
	ground()
	for side in [-1, 1]:
		block(Vector3(3, 0, 20.5 * side), Vector3(0.2, 40, 40))
	block(Vector3(3, 10.5, 0), Vector3(0.2, 20, 1))
	var leaf = block(Vector3(3.06, -0.5, 0), Vector3(0.05, 2, 1), AnimatableBody3D.new())
	var places = {
		"middle": Vector3(3.06, -0.5, 0),
		"hinge": Vector3(3.06, -0.5, 0.5),
		"foot": Vector3(3.06, -1.5, 0.49),
	}
	var opening
	for level in ["no zones", "zones", "sealed"]:
		if level == "zones":
			room(Vector3.ZERO)
			room(Vector3(6, 0, 0))
			opening = portal(Vector3(3, -0.5, 0), Vector3(1, 2, 0.4))
			door(opening, 0)
		elif level == "sealed":
			opening.closed_transmission = 0
		for place in places:
			for side in [-1, 1]:
				var label = "%s, %s, %d" % [level, place, side]
				var settings = {"allow_reverb_send": level != "no zones"}
				camera.position = Vector3(3 + 2.5 * side, 0, 1)
				await heard(label, places[place], settings, self if place == "middle" else leaf)
				notes[label] = PropagationManager.query(places[place], camera.position).gain_db
	opening.closed_transmission = 0.1
	await heard("behind the door", Vector3(2.6, -0.5, 0))


func quad():
	var mesh = QuadMesh.new()
	mesh.size = Vector2(60, 60)
	var wall = add(shaped(StaticBody3D.new(), mesh.create_trimesh_shape()))
	for side in [-1, 1]:
		camera.position = Vector3(2, 1, -4 * side)
		for layer in [0, 1]:
			wall.collision_layer = layer
			await wait(0.2)
			await heard("%d %d" % [side, layer], Vector3(2, 1, 4 * side))
	# From some of these positions, a ray meets the seam between the two triangles.
	for place in 216:
		var at = Vector3(place % 6, floori(place / 6.0) % 3, floori(place / 18.0) - 6)
		at.z += 1 if at.z >= 0 else 0
		expect([at, PropagationManager.query(at, at * Vector3(1, 1, -1)).occlusion], [at, 1.0])


## The physics engine says where the plane is, and bounced rays must find it there.
func boundary():
	var shape = WorldBoundaryShape3D.new()
	shape.plane = Plane(Vector3.UP, 3)
	add(shaped(StaticBody3D.new(), shape))
	await wait(0.1)
	var ray = PhysicsRayQueryParameters3D.create(Vector3.UP * 9, Vector3.DOWN * 9)
	var height = get_world_3d().direct_space_state.intersect_ray(ray).position.y
	# The space under a low roof has reverb only if bounced rays also find the floor.
	block(Vector3(0, height + 2.5, 0), Vector3(200, 1, 200))
	await wait(0.1)
	var ends = [Vector3(0, height + 1, 0), Vector3(4, height + 1, 0)]
	notes.decay_time = PropagationManager.query(ends[0], ends[1]).decay_time
	get_child(1).free()
	block(Vector3(0, height - 0.5, 0), Vector3(4000, 1, 4000))
	await wait(0.1)
	notes.on_a_box = PropagationManager.query(ends[0], ends[1]).decay_time
