extends "res://solids.gd"


func _ready():
	has_reverb = true


func open_zone(at, size):
	var zone = room(at, size)
	zone.enclosed = false
	zone.entry_fade_meters = 1.5
	return zone


## A roof 10 m square and 3 m up, on four posts.
func roof(at = Vector3.ZERO):
	block(at + Vector3(0, 1.6, 0), Vector3(10, 0.2, 10))
	for corner in [Vector3(1, 0, 1), Vector3(1, 0, -1), Vector3(-1, 0, 1), Vector3(-1, 0, -1)]:
		block(at + corner * 4.8, Vector3(0.2, 3, 0.2))


func step(label):
	var foot = sound(impulse(), camera.position + Vector3.DOWN * 1.5)
	await span(label, 0.6)
	foot.free()
	await wait(1)


## The sound outside keeps its distance, so that only the roof could change its level.
func porch():
	outdoors()
	ground()
	roof()
	var zone = open_zone(Vector3.ZERO, Vector3(10, 3, 10))
	zone.listener_entered.connect(func(): notes["entered"] = true)
	camera.position = Vector3(-16, 0, 0)
	await wait(0.5)
	await step("step outside")
	var outside = sound(looped(noise()), Vector3.ZERO)
	for x in [-16, -6, -4, 0]:
		camera.position.x = x
		outside.position = camera.position + Vector3.BACK * 15
		outside.play()
		await hold("outside from %d" % x)
	outside.free()
	await wait(2)
	await step("step inside")
	expect(PropagationManager.get_listener_zone(), zone)
	expect(PropagationManager.check_level(), [])


func market():
	open_zone(Vector3.ZERO, Vector3(20, 5, 20))
	bed(tones([200]), Vector3.ZERO)
	for x in [60, 20, 0]:
		camera.position.x = x
		await hold("at %d" % x)
	await walk("leaving", Vector3(14, 0, 0), 3)


func pool():
	has_reverb = false
	var water = room(Vector3(0, -5, 0), Vector3(400, 10, 400))
	var radio = sound(looped(tones([200, 4000])), Vector3(0, 1, -4))
	camera.position.y = -1
	water.enclosed = false
	await hold("air")
	water.medium = AudioZone3D.MEDIUM_WATER
	await hold("water")
	radio.stream = looped(tones([200]))
	radio.play()
	bed(tones([200]), Vector3(0, 5, 0)).name = "Wind"
	for what in ["bed", "sound"]:
		radio.volume_db = 0 if what == "sound" else -200
		$Wind.volume_db = 0 if what == "bed" else -200
		camera.position.y = 0.01
		await hold(what + " above", 0.2)
		for move in ["diving", "surfacing"]:
			camera.position.y *= -1
			await span(what + " " + move, 0.5)
	radio.free()
	$Wind.free()
	camera.position.y = -1
	await wait(3)
	sound(tones([200]), Vector3(148, -1, 0), {"volume_db": 20})
	await span("far", 0.8)


func baked():
	ground()
	roof(Vector3(30, 0, 0))
	# A courtyard 12 m square, between four blocks with rooms in them, which have wide eaves.
	for side in [Vector3.RIGHT, Vector3.LEFT, Vector3.FORWARD, Vector3.BACK]:
		var size = Vector3(4, 4, 20) if side.x else Vector3(11.6, 4, 4)
		built("boxes", shell_boxes(size, 0.2)).position = side * 8.2 + Vector3.UP * 0.5
	block(Vector3(10.6, 2.6, 0), Vector3(1, 0.2, 20))
	var baker = add(AudioZoneBaker3D.new())
	await wait(0.1)
	baker.bake()
	var open = baker.get_children().filter(func(it): return it is AudioZone3D and not it.enclosed)
	expect(open.map(func(zone): return str(zone.name)), ["Courtyard1", "Shelter1"])
	for x in [-5, 0, 5]:
		expect(PropagationManager.get_zone_at(Vector3(x, 0, x)), open[0])
		expect(PropagationManager.get_zone_at(Vector3(30 + 0.8 * x, 0, 0)), open[1])
	expect(PropagationManager.get_zone_at(Vector3(8, 0, 0)).enclosed, true)
	expect(PropagationManager.get_zone_at(Vector3(18, 0, 0)).outdoors, true)
	expect(PropagationManager.check_level(), [])
	for place in [18, 30, 0]:
		camera.position.x = place
		await wait(0.3)
		await step("step at %d" % place)
	var before = baker.get_children()
	open[1].base_volume_db = -3
	baker.bake()
	expect(baker.get_children(), before)
	expect(open[1].base_volume_db, -3)
	open_zone(Vector3(30, 0, 0), Vector3(10, 3, 10))
	baker.bake()
	expect(baker.has_node("Shelter1"), false)
