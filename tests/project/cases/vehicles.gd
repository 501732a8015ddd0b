extends "res://solids.gd"
## Passengers that move with a vehicle, and are not its children.

const CARRIAGE = Vector3(3, 2.6, 12)

var riders = []
var velocity = Vector3.ZERO


func _physics_process(delta):
	for rider in riders:
		if rider is RigidBody3D and not rider.freeze:
			rider.linear_velocity = velocity
		else:
			rider.position += velocity * delta


func vehicle(type, kind, size):
	var body = ClassDB.instantiate(type.get_slice(" ", 0))
	if type.ends_with("unsynced"):
		body.sync_to_physics = false
	if body is RigidBody3D:
		body.freeze = type.ends_with("frozen")
		body.gravity_scale = 0
		body.linear_damp_mode = RigidBody3D.DAMP_MODE_REPLACE
		body.freeze_mode = RigidBody3D.FREEZE_MODE_KINEMATIC
	return built(kind, shell_boxes(size, 0.1), body)


func ride(label, body, at, speed):
	camera.position = Vector3.ZERO
	var node = sound(looped(noise()), at, {"allow_reverb_send": true})
	riders = [body, camera, node]
	for stage in [["parked", Vector3.ZERO], ["moving", speed]]:
		velocity = stage[1]
		node.play()
		await wait(0.7)
		await span("%s, %s" % [label, stage[0]], 1)
	riders = []
	velocity = Vector3.ZERO
	body.free()
	node.free()
	await wait(0.3)


func rides():
	var types = [
		"StaticBody3D",
		"AnimatableBody3D",
		"AnimatableBody3D unsynced",
		"RigidBody3D",
		"RigidBody3D frozen"
	]
	for type in types:
		for kind in ["boxes", "mesh"]:
			var label = "%s, %s" % [type, kind]
			var carriage = vehicle(type, kind, CARRIAGE)
			await ride(label + ", train", carriage, Vector3(0, 0, -5.7), Vector3(0, 0, -35))
			var lift = vehicle(type, kind, Vector3(2, 2.6, 2))
			await ride(label + ", lift", lift, Vector3(0.5, -1.3, 0), Vector3(0, -20, 0))
		var closed = vehicle(type, "boxes", CARRIAGE)
		await ride(type + ", outside", closed, Vector3(0, 0, -7), Vector3(0, 0, -35))

	outdoors()
	var zoned = vehicle("AnimatableBody3D", "boxes", CARRIAGE)
	room(Vector3.ZERO, CARRIAGE).reparent(zoned)
	await ride("with a zone", zoned, Vector3(0, 0, -5.7), Vector3(0, 0, -35))


## The second sound is in the next cabin, round the corner of a door.
func supersonic():
	camera.doppler_tracking = Camera3D.DOPPLER_TRACKING_PHYSICS_STEP
	var cabins = add(Node3D.new())
	for part in [room(Vector3(0, 0, 1), Vector3(6, 3, 8)), room(Vector3(6, 0, 0))]:
		part.reparent(cabins)
	portal(Vector3(3, 0, 0)).reparent(cabins)
	riders = [camera, cabins]
	var stream = looped(tones([1000]))
	for speed in [35, 360]:
		velocity = Vector3(0, 0, -speed)
		await wait(0.5)
		for place in [["behind", 0, 3], ["ahead", 0, -2], ["next door", 4, 2.5]]:
			var at = camera.position + Vector3(place[1], 0, place[2])
			var node = sound(stream, at, {"doppler_tracking": 2})
			riders.append(node)
			await span("%s %d start" % [place[0], speed], 0.2)
			await span("%s %d" % [place[0], speed], 0.5)
			riders.pop_back().free()
			await wait(0.1)
