extends "res://rig.gd"


class SilentDoor:
	extends Node
	var progress = 1.0

	func get_open_progress():
		return progress


func steps():
	var source = door(row(1)[0], 0)
	bed(tones([100, 8000]))
	for progress in [0.0, 0.25, 0.5, 0.75, 1.0]:
		source.open_progress = progress
		await hold("%.2f" % progress)
	source.open_progress = 0
	await span("shutting", 2)
	source.open_progress = 1
	await span("opening", 2)


func slammed():
	var source = door(row(1)[0], 1)
	bed(tones([200]))
	await hold("steady")
	var start = now()
	for progress in [0, 1, 0, 1]:
		source.open_progress = progress
		await wait(0.7)
	spans.slamming = [start, now()]


func forced_solves():
	PropagationManager.solve_rate_hz = 0.01
	var opening = row(1)[0]
	var source = door(opening, 1)
	var rain = bed(tones([200]))
	await wait(0.5)
	await expect_solves(0, func(): pass)
	await expect_solves(1, func(): source.open_progress = 0)
	await expect_solves(1, func(): source.open_progress_changed.emit())
	await expect_solves(1, func(): [50, 60].map(func(x): return room(Vector3(x, 0, 0))))
	await expect_solves(1, func(): portal(Vector3(55, 0, 0)))
	await expect_solves(1, func(): bed(rain.stream))
	await expect_solves(1, func(): rain.free())
	await expect_solves(1, PropagationManager.request_solve)
	# Solves caused by a swinging door are rate-limited, but those from request_solve() are not.
	await expect_solves(10, swing.bind(source, 10, PropagationManager.request_solve))
	await expect_solves(4, swing.bind(source, 12, func(): pass))
	await walk("near", Vector3(-2.2, 0, 0))
	await expect_solves(1, func(): camera.position.x = -2.55)
	camera.position.x = -2.2
	# A tracker's sphere touches the portal's box, while its centre stays outside.
	camera.add_child(AudioListenerZoneTracker3D.new())
	await wait(1)
	await expect_solves(1, func(): camera.position.x = -2.45)


func swing(source, ticks, each):
	for tick in ticks:
		await get_tree().physics_frame
		source.open_progress += 0.01
		each.call()


func expect_solves(count, action):
	var before = stat("solves")
	await action.call()
	await wait(0.25)
	expect(stat("solves") - before, count)


func polled():
	var opening = row(1)[0]
	opening.door_source = SilentDoor.new()
	add_child(opening.door_source)
	bed(tones([100]))
	await hold("open")
	opening.door_source.progress = 0.0
	await hold("shut")
	opening.open_curve = Curve.new()
	opening.open_curve.add_point(Vector2(0, 0.5))
	await hold("curved")
	expect(opening.get_open_progress(), 0)
	expect(opening.get_transmission(), 0.55)
	expect(opening.get_low_pass_hz(), 3316.625)
	expect(opening.get_blend_factor(Vector3(-2.75, 0, 0)), 0.75)
	opening.open_curve = null
	opening.door_source.free()
	await hold("freed")
	expect(opening.door_source, null)


func followed():
	var opening = row(1)[0]
	var leaf = add(Node3D.new(), Vector3(-3, 0, 0.5))
	var follower = PortalDoorFollower3D.new()
	follower.closed_transform = leaf.transform
	follower.open_transform = leaf.transform.rotated_local(Vector3.UP, PI / 2)
	opening.door_source = add(follower, Vector3.ZERO, leaf)
	bed(tones([100]))
	await hold("shut")
	leaf.rotation_degrees.y = -45
	await hold("half")
	follower.door = add(Node3D.new(), leaf.position + Vector3.UP * 2)
	follower.open_transform = follower.door.transform
	await hold("slid open")
