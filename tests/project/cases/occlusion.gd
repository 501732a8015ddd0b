extends "res://solids.gd"

const BANDS = [125, 500, 2000, 8000]
const FAR = Vector3(0, 0, -5)
const NEAR = Vector3(0, 0, 5)
## With no distance attenuation, any change of level or balance is due to occlusion.
const LEVEL = {"attenuation_model": PropagatedSound3D.ATTENUATION_DISABLED}


func hum(at = FAR):
	return sound(looped(tones(BANDS)), at, LEVEL)


func wall_walk(has_mesh):
	ground()
	block(Vector3(0, 0.5, 0), Vector3(8, 4, 0.3))
	if has_mesh:
		await navigation()
	hum(Vector3(0, 0, -4))
	camera.position = Vector3(-11, 0, 4)
	await hold("clear")
	await walk("walk", Vector3(11, 0, 4))
	for x in [2, 0, -2]:
		await walk("back", Vector3(x, 0, 4))
		await hold("at %d" % x)


## The worst case for smoothness: close to a wall, the detour grows and the cutoff falls fastest.
func wall_from_close_by():
	ground()
	block(Vector3(0, 0.5, 0), Vector3(8, 4, 0.3))
	var source = sound(looped(tones([14000])), Vector3.ZERO, LEVEL)
	source.max_db = 12
	source.volume_db = 12
	for distances in [[2, 2], [8, 1], [1, 8], [3, 3]]:
		source.position.z = -distances[0]
		camera.position = Vector3(-8, 0, distances[1])
		await wait(2)
		await walk("%d %d" % distances, Vector3(8, 0, distances[1]))


func wall_by_rays():
	await wall_walk(false)


func wall_by_mesh():
	await wall_walk(true)


func pole():
	hum()
	camera.position = Vector3(-2, 0, 5)
	await hold("bare")
	ground()
	block(Vector3(-0.05, 0, -5.2), Vector3(20, 6, 0.2))
	await hold("in plain sight")
	var shape = CylinderShape3D.new()
	shape.radius = 0.1
	shape.height = 6
	var post = add(shaped(StaticBody3D.new(), shape))
	for z in [-4.5, 0, 4.5]:
		post.position.z = z
		camera.position = Vector3(-1.5, 0, 5)
		await wait(0.5)
		await walk("pole %s" % z, Vector3(1.5, 0, 5))


func door_with_a_collider():
	house("boxes")
	room(Vector3(-3, 0, 0), Vector3(6, 3, 7))
	room(Vector3(3, 0, 0), Vector3(6, 3, 7))
	door(portal(Vector3(0, -0.5, 2), Vector3(1, 2, 1.4)), 0)
	hum(Vector3(4, 0, 2))
	var places = {
		"ahead": Vector3(-4, 0, 2), "aside": Vector3(-1, 0, -2), "leaning": Vector3(-0.4, 0, 2)
	}
	for label in ["without", "with"]:
		for place in places:
			camera.position = places[place]
			await hold("%s, %s" % [place, label], 0.5)
		block(Vector3(0, -0.5, 2), Vector3(0.1, 2, 1), AnimatableBody3D.new())


## The sound starts before the first frame, when Godot has not yet built the CSG collider.
func glimpse():
	var wall = add(CSGBox3D.new())
	wall.size = Vector3(200, 200, 0.2)
	wall.use_collision = true
	camera.position = NEAR
	hum()
	await span("start", 0.5)
	await hold("hidden", 0.5)
	wall.position.z = 20
	await hold("seen", 0.5)
	wall.position.z = 0
	await hold("hidden again", 0.5)


func one_shots():
	endless_wall()
	camera.position = NEAR
	PropagationManager.rays_per_tick = 1
	var source = sound(tones(BANDS), FAR, LEVEL)
	await wait(0.1)
	source.stop()
	for label in ["seen", "hidden", "seen again"]:
		await wait(0.5)
		source.position = FAR if label == "hidden" else Vector3(0, 0, 1)
		source.play()
		await span(label, 0.5)
		source.stop()


func movers():
	ground()
	hum(Vector3(0, 0, -1.5))
	camera.position = Vector3(0, 0, 1.5)
	await hold("clear", 0.5)
	var crate = block(Vector3(9, 0, 0), Vector3(5, 6, 1), AnimatableBody3D.new())
	await wait(0.5)
	crate.position.x = 0
	await hold("pushed in", 0.5)
	crate.collision_layer = 2
	await hold("on another layer", 0.5)
	PropagationManager.occlusion_mask = 3
	await hold("in the mask", 0.5)
	crate.queue_free()
	await hold("freed", 0.5)
	block(Vector3(0, 8, 0), Vector3(5, 6, 1), RigidBody3D.new()).lock_rotation = true
	await wait(1)
	await hold("dropped in", 0.5)
	# This query is outside the physics step, when a threaded physics engine cannot cast rays.
	notes.occlusion = occlusion(Vector3(0, 0, -1.5), camera.position)


func opening_beside_the_line():
	for index in 600:
		block(Vector3(100 + index, 0, 0), Vector3.ONE)
	var wall = block(Vector3(-19.5, 0, 0), Vector3(40, 40, 0.2))
	var other_half = add(CollisionShape3D.new(), Vector3(40, 0, 0), wall)
	other_half.shape = wall.get_child(0).shape
	var source = hum(Vector3(0, 0, -3))
	camera.position.z = 3
	await wait(1)
	expect(occlusion(source.position, camera.position), 1)
	other_half.disabled = true
	await wait(1)
	expect(occlusion(source.position, camera.position) < 0.5, true)


func carriers():
	camera.position = NEAR
	var source = hum()
	await hold("bare", 0.5)
	var truck = block(Vector3(0, 0, -3), Vector3(50, 50, 0.2), RigidBody3D.new())
	truck.freeze = true
	var player = block(Vector3(0, 0, 3), Vector3(50, 50, 0.2), CharacterBody3D.new())
	await hold("between", 0.5)
	source.reparent(truck)
	camera.reparent(player)
	await hold("carried", 0.5)

	var sensor = add(HearingSensor3D.new(), Vector3(0, 0, 2), player)
	PropagationManager.emit_noise(FAR, 0, truck)
	PropagationManager.emit_noise(FAR, 0, null)
	expect(Array(sensor.poll()).map(func(heard): return heard.occlusion), [0.0, 0.0, 1.0])


func props_and_buildings():
	camera.position = Vector3(-20, 0, 0)
	for kind in ["boxes", "mesh", "csg"]:
		var built = house(kind)
		var source = hum(Vector3(-3, 0, 0))
		source.reparent(built)
		await wait(0.5)
		expect([kind, source.get_arrivals()[0].occlusion], [kind, 1.0])
		built.free()
	var case = ConcavePolygonShape3D.new()
	case.set_faces(faces_of([Vector3.ZERO, Vector3.ONE]))
	add(shaped(StaticBody3D.new(), case))
	var beside = hum(Vector3.ZERO)
	await wait(0.5)
	expect(beside.get_arrivals()[0].occlusion, 0)


func switches():
	camera.position = NEAR
	var source = hum()
	await hold("bare", 0.5)
	endless_wall()
	for switch in [
		[source, "use_occlusion"],
		[source, "use_propagation"],
		[PropagationManager, "direct_line_of_sight"],
		[PropagationManager, "enabled"],
	]:
		switch[0].set(switch[1], false)
		await wait(1.5)
		var rays = stat("rays")
		await span(switch[1], 0.5)
		expect(stat("rays"), rays)
		switch[0].set(switch[1], true)
		await hold("after " + switch[1], 0.5)


func materials():
	camera.position = NEAR
	hum()
	await hold("bare", 0.5)
	var wall = endless_wall()
	made_of(self, "glass")
	await hold("glass", 0.5)
	made_of(wall, "concrete")
	await hold("concrete", 0.5)
	made_of(wall.get_child(0), "curtain")
	await hold("curtain", 0.5)
	notes.presets = {}
	for file in DirAccess.get_files_at(MATERIALS.get_base_dir()):
		made_of(wall.get_child(0), file.get_basename())
		notes.presets[file] = PropagationManager.query(FAR, NEAR).gain_db


func path_length():
	PropagationManager.occlusion_model = PropagationManager.OCCLUSION_MODEL_PATH_LENGTH
	PropagationManager.ray_count = 0
	block(Vector3.ZERO, Vector3(7, 6, 0.2))
	var source = hum(Vector3(0, 0, -3))
	camera.position = Vector3(0, 0, 3)
	var near_side = [[-3, 4], [4, 0], [6, 0], [6, 4]]
	var far_side = [[-3, -4], [6, -4], [6, 0], [4, 0]]
	var mesh = await paving([near_side, far_side])
	await wait(0.5)
	expect(occlusion(source.position, camera.position), 0.4)
	var arrival = source.get_arrivals()[0]
	expect(arrival.occlusion, 0.4)
	expect(arrival.distance, 10)
	expect(arrival.gate.distance_to(Vector3(4, 0, 0)), 0)
	expect(arrival.dry_angle, rad_to_deg(2 * atan(4 / 3.0)))
	expect(arrival.wet_angle, rad_to_deg(atan(4 / 3.0)))
	source.max_distance = 50
	await wait(0.5)
	expect(source.get_arrivals()[0].occlusion, 0.2)

	# The navigation path now stops at the wall's end, in sight of the listener but short of them.
	mesh.free()
	await paving([[[-3, -4], [6, -4], [6, 2], [4, 0]], [[-1, 2.5], [1, 2.5], [1, 4], [-1, 4]]])
	await wait(0.5)
	expect(occlusion(source.position, camera.position), 1)
	expect(source.get_arrivals()[0].has("gate"), false)


func rain_in_a_shed():
	var source = bed(noise())
	await hold("bare")
	var boundary = WorldBoundaryShape3D.new()
	boundary.plane = Plane(Vector3.UP, -2)
	add(shaped(StaticBody3D.new(), boundary))
	PropagationManager.ray_bounces = 1
	await hold("ground alone")
	PropagationManager.ray_bounces = 4
	camera.position = Vector3(0, 0, 60)
	await hold("outdoors")
	var shed = house("boxes")
	# Removing the +X wall turns that room into a porch. Rain reaches the other by the door.
	shed.get_child(6).free()
	camera.position = Vector3(-3, 0, 2)
	await hold("inside", 3)
	camera.position.z = 1
	await walk("to the door", Vector3(-2, 0, 2.5), 0.5)
	camera.position = Vector3(3, 0, 0)
	await hold("porch", 3)
	await walk("out", Vector3(20, 0, 0))
	camera.position = Vector3(-3, 0, 2)
	source.stop()
	await wait(1)
	source.play()
	await span("restart", 1)


func drawing():
	block(Vector3.ZERO, Vector3(8, 4, 0.3))
	camera.position = NEAR
	hum()
	await wait(1)
	var before = counts()
	for frame in 30:
		PropagationManager.debug_draw = not PropagationManager.debug_draw
		await wait(1 / fps)
	expect(counts(), before)
	await span("off", 0.5)
	PropagationManager.debug_draw = true
	await span("on", 0.5)


func bad_input():
	camera.position = NEAR
	hum()
	var wall = endless_wall()
	wall.name = "Mislabelled"
	wall.set_meta("acoustic_material", "concrete")
	await hold("mislabelled", 0.5)
	var material = PropagationMaterial.new()
	material.transmission = NAN
	material.scattering = 7
	wall.set_meta("acoustic_material", material)
	PropagationManager.ray_count = 1 << 40
	PropagationManager.ray_bounces = -1
	PropagationManager.full_occlusion_detour_meters = NAN
	PropagationManager.occlusion_model = 9
	await hold("repaired", 0.5)
	material.transmission = 0
	await hold("opaque", 0.5)
