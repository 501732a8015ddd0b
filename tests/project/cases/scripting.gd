extends "res://rig.gd"


class Dome:
	extends AudioZone3D

	func _contains_point(point):
		return point.distance_to(global_position) < 2

	func _get_closest_surface_point(point):
		return global_position + global_position.direction_to(point) * 2


class UpperHalf:
	extends AudioZone3D

	func _contains_point(point):
		return contains_point(point) and point.y > 0


class BrokenDoor:
	extends Node

	func get_open_progress():
		return NAN


class OwnTracker:
	extends AudioListenerZoneTracker3D

	func _ready():
		pass


class Unplayable:
	extends AudioStream

	func _instantiate_playback():
		return null


func shapes():
	var outside = outdoors()
	var hull = ConvexPolygonShape3D.new()
	hull.points = [Vector3(-1, -1, -1), Vector3(1, -1, -1), Vector3(0, -1, 1), Vector3(0, 1, 0)]
	var zones = [SphereShape3D.new(), CylinderShape3D.new(), CapsuleShape3D.new(), hull].map(
		func(shape): return shaped(AudioZone3D.new(), shape)
	)
	var prism = CollisionPolygon3D.new()
	prism.polygon = [Vector2(-1, -1), Vector2(1, -1), Vector2(0, 1)]
	zones += [AudioZone3D.new(), Dome.new()]
	zones[4].add_child(prism)
	for index in zones.size():
		var zone = add(zones[index], Vector3(10 * index, 0, 0))
		expect(PropagationManager.get_zone_at(zone.position), zone)
		expect(PropagationManager.get_zone_at(zone.position + Vector3.ONE * 1.2), outside)
		expect(
			[zone.contains_point(zone.position), outside.contains_point(zone.position)],
			[true, false]
		)

	var dome = zones[5]
	dome.entry_fade_meters = 2
	expect(dome.get_membership(dome.position + Vector3.UP * 1.5), 0.25)
	expect(
		dome.get_closest_surface_point(dome.position + Vector3.UP), dome.position + Vector3.UP * 2
	)
	var hall = room(dome.position, Vector3.ONE * 8)
	expect(PropagationManager.get_zone_at(dome.position), dome)
	hall.priority = 1
	expect(PropagationManager.get_zone_at(dome.position), hall)
	hall.get_child(0).disabled = true
	room(Vector3.ZERO)
	await wait(0.1)
	expect(PropagationManager.get_zone_at(dome.position), dome)

	var half = add(boxed(UpperHalf.new(), ROOM), Vector3(0, 0, 50))
	expect(PropagationManager.get_zone_at(Vector3(0, 1, 50)), half)
	expect(PropagationManager.get_zone_at(Vector3(0, -1, 50)), outside)


func project_settings():
	expect([PropagationManager.smooth_speed, PropagationManager.max_paths_per_source], [4.0, 2])
	expect([PropagationManager.solve_rate_hz, PropagationManager.max_ambient_emitters], [15.0, 16])
	var zone = room(Vector3.ZERO)
	expect([zone.collision_layer, zone.collision_mask], [1 << 6, 0])
	expect([zone.monitorable, zone.monitoring, zone.input_ray_pickable], [true, false, false])
	row(5)
	PropagationManager.max_active_zones = 4
	PropagationManager.max_active_portals = 1
	await wait(0.1)
	expect([stat("zones"), stat("active_zones"), stat("active_portals")], [7, 4, 1])


func bad_input():
	var opening = row(1)[0]
	var rain = bed(tones([200]))
	await hold("before")
	var lost = bed(rain.stream)
	lost.name = "Lost"
	bed(null).name = "Mute"
	bed(AudioStreamWAV.new()).name = "Empty"
	add(AudioPortal3D.new()).name = "Boxless"
	opening.name = "Window"
	opening.door_source = BrokenDoor.new()
	add_child(opening.door_source)
	rain.name = "Rain"
	lost.position.x = 1e30
	var start = now()
	for frame in 60:
		rain.volume_db = 1e9
		rain.pitch_scale = NAN
		opening.base_transmission = INF
		$Room0.muffling_db_per_meter = NAN
		PropagationManager.smooth_speed = NAN
		await wait(1 / fps)
	spans.during = [start, now()]


func freeing_from_signals():
	var portals = row(2)
	var rain = bed(tones([200]))
	portals[1].zone_a = $Room0
	await wait(0.2)
	$Room0.listener_exited.connect(
		func():
			$Room1.free()
			rain.free()
			notes.zone_in_signal = str(PropagationManager.get_zone_at(Vector3.ZERO).name)
	)
	PropagationManager.listener_zone_changed.connect(func(_from, _to): portals[0].queue_free(), 4)
	camera.position.x = 6
	await wait(0.2)
	$Room0.free()
	await hold("after")
	expect(portals[1].zone_a, null)


func asking_from_callbacks():
	var answers = {}
	var ask = func(_node = null): answers[PropagationManager.get_zone_at(Vector3.ZERO)] = true
	row(1)
	get_tree().node_added.connect(ask)
	AudioServer.bus_layout_changed.connect(ask)
	bed(tones([200]))
	await hold("heard")
	get_tree().node_added.disconnect(ask)
	AudioServer.bus_layout_changed.disconnect(ask)
	expect(answers.keys(), [$Room0])
	$Room0.position.z = 50
	expect(PropagationManager.get_zone_at($Room0.position), $Room0)
	expect(add(OwnTracker.new()).get_shape_owners().size(), 1)


## Godot itself logs an error for each node freed in its own signal, but the game goes on.
func freeing_doors_from_their_signals():
	var portals = row(2)
	var source = door(portals[1], 0)
	source.open_progress_changed.connect(func(): portals[1].free())
	source.open_progress = 1
	var leaf = add(Node3D.new())
	var follower = PortalDoorFollower3D.new()
	follower.open_transform.origin.x = 1
	portals[0].door_source = add(follower, Vector3.ZERO, leaf)
	follower.open_progress_changed.connect(func(): leaf.free())
	bed(tones([200]))
	await hold("heard")


func unplayable_stream():
	var source = bed(Unplayable.new())
	source.name = "Odd"
	for frame in 30:
		source.position.x += 1
		await wait(1 / fps)


func snapshot():
	var portals = row(2)
	portals[0].name = "Window"
	portals[1].name = "Door"
	door(portals[1], 0)
	var rain = bed(noise())
	rain.name = "Rain"
	camera.position.x = 6
	await wait(0.2)
	expect(PropagationManager.save_snapshot("res://snapshot.json"), OK)
	notes.volume_db = rain.get_arrivals()[0].volume_db


## Saves snapshots with every numeric property of every node at the extremes that it accepts.
func extreme_snapshots():
	var parts = [
		PropagationManager,
		room(Vector3.ZERO),
		portal(Vector3(3, 0, 0)),
		bed(tones([200]), Vector3.ZERO),
		sound(looped(tones([200])), Vector3.RIGHT, {"emission_angle_enabled": true}),
	]
	var values = [-INF, -1e300, 0.0, 1e-300, 119.0, 1e35, INF]
	for index in values.size():
		for part in parts:
			for property in ClassDB.class_get_property_list(part.get_class(), true):
				if property.type == TYPE_FLOAT and property.name != "volume_linear":
					part.set(property.name, values[index])
		PropagationManager.play_at(noise(), Vector3.ONE, 200)
		await wait(0.05)
		expect(PropagationManager.save_snapshot("res://snapshot %d.json" % index), OK)
