extends "res://rig.gd"
## Each case exceeds a limit by one node, and then frees another node to make room for it.


## A level this large is read over many ticks, unless a question needs all of it.
func tick():
	PropagationManager.get_zone_at(Vector3.ZERO)
	for frame in 2:
		await get_tree().physics_frame


func overfill(key, most, make):
	var first = make.call(0)
	for index in range(1, most):
		make.call(index)
	await tick()
	var last = make.call(most)
	last.name = "Last"
	await tick()
	expect(stat(key), most)
	first.free()
	await tick()
	expect(stat(key), most - 1)
	last.position.y += 1
	await tick()
	expect(stat(key), most)


func place(index):
	return Vector3(index % 150, 0, floor(index / 150.0)) * 10


func zones():
	await overfill("zones", 10_000, func(index): return room(place(index)))


func portals():
	await overfill("portals", 20_000, func(index): return portal(place(index)))


func sources():
	var stream = noise()
	await overfill("sources", 2_000, func(index): return bed(stream, place(index)))


func sounds():
	var stream = noise()
	for index in 50_100:
		PropagationManager.play_at(stream, place(index))
	var last = sound(stream, Vector3.ZERO, {"name": "Last"})
	await last.finished
	expect([stat("sounds"), last.playing], [50_000, false])


func settings():
	var most = {
		"max_ambient_emitters": 128,
		"max_sound_voices": 96,
		"max_reverbs": 16,
		"ray_count": 4096,
		"ray_bounces": 16,
		"rays_per_tick": 1_000_000,
	}
	for setting in most:
		PropagationManager.set(setting, 1 << 40)
		expect(PropagationManager.get(setting), most[setting])
