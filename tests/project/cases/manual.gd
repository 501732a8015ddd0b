extends "res://rig.gd"
## Each case runs one script from the manual, which the Rust test has saved as printed.gd.


func printed():
	return load("res://printed.gd").new()


func guard():
	row(2)
	var body = printed()
	add(HearingSensor3D.new(), Vector3.ZERO, body).name = "HearingSensor3D"
	var boots = add(Node3D.new(), Vector3.LEFT, body)
	add(body)
	PropagationManager.emit_noise(boots.global_position, 0.0, boots)
	await wait(0.1)
	expect(body.rotation.y, 0)
	PropagationManager.emit_noise(Vector3(3.6, 0, 2.8), 0.0, null)
	await wait(0.1)
	expect(-body.basis.z.x > 0.99, true)


func apparent_source():
	var doorway = row(2)[1]
	var leaf = door(doorway, 0)
	doorway.closed_transmission = 0
	var machine = add(Node3D.new(), Vector3(8, 0, 0))
	var apparent = printed()
	var losses = []
	apparent.listener = camera
	apparent.changed.connect(func(loss_db, _cutoff_hz, _reverb_db): losses.append(loss_db))
	add(apparent, Vector3.ZERO, machine)
	await wait(0.3)
	expect(losses[-1], -200)

	leaf.open_progress = 1
	for frame in 20:
		await get_tree().physics_frame
		expect(apparent.global_position.x, 8)
	expect(losses[-1], 0)
	doorway.closed_transmission = 0.1
	leaf.open_progress = 0
	await wait(0.3)
	expect(losses[-1], -20)

	machine.position = Vector3(3.6, 0, 2.8)
	await wait(2)
	var heard = PropagationManager.query(machine.position, camera.position)
	expect(apparent.global_position.distance_to(heard.direction * heard.distance), 0)
	expect(stat("sound_voices") + stat("voices"), 0)


func round_zone():
	var zone = add(printed(), Vector3(20, 0, 0))
	expect(PropagationManager.get_zone_at(Vector3(24, 0, 0)), zone)
	expect(PropagationManager.get_zone_at(Vector3(24, 4, 0)), null)


## Plays the scene that the editor case saved. Its script opens the door after two seconds.
func first_room():
	add(load("res://edited.tscn").instantiate()).get_node("Camera3D").make_current()
	await wait(1)
	await span("shut", 0.8)
	await wait(1)
	await hold("open")
