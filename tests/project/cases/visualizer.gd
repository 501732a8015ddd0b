extends "res://cases/inspecting.gd"

var eyes = SoundVisualizer3D.new()


func _ready():
	eyes.opacity = 1
	add(eyes)


## The machine is behind the left wall, and its path leads round to a door on the right.
func indicators():
	AudioServer.set_bus_mute(0, true)
	room(Vector3.ZERO)
	var hall = room(Vector3(-6, 0, 0))
	boxed(hall, Vector3(18, 3, 2)).get_child(-1).position = Vector3(6, 0, 4)
	boxed(hall, Vector3(6, 3, 6)).get_child(-1).position = Vector3(12, 0, 0)
	var leaf = door(portal(Vector3(3, 0, 0)), 1)
	var machine = sound(looped(noise()), Vector3(-6, 0, 0), {"category": "building"})
	machine.volume_db = 20
	await wait(0.5)
	var open = eyes.get_indicators()[0]
	var drawn = pixels_of(eyes.get_category_color("building"))
	expect([open.category, open.position.x > 280, drawn[1].x > 280], [&"building", true, true])
	expect(open.level_db, machine.get_arrivals()[0].volume_db)
	camera.rotation_degrees.y = -90
	leaf.open_progress = 0
	await wait(0.5)
	var shut = eyes.get_indicators()[0]
	expect([shut.position.y < 30, absf(shut.position.x - 160) < 30], [true, true])
	expect(shut.size < open.size, true)
	expect(pixels_of(eyes.get_category_color("building"))[0] < drawn[0], true)
	eyes.threshold_db = shut.level_db + 1
	await wait(1)
	expect(eyes.get_indicators(), [])

	# A shot's indicator appears when the sound arrives, and outlasts it.
	outdoors()
	camera.position.y = 100
	var click = tones([2000])
	click.data = click.data.slice(0, 960)
	eyes.threshold_db = -50
	PropagationManager.play_at(click, Vector3(-100, 100, 0), 0, "Master", "magic")
	await wait(0.25)
	expect(eyes.get_indicators(), [])
	await wait(0.25)
	expect(eyes.get_indicators().size(), 1)
	# The shot finishes on the audio thread, which runs in real time, so this has to poll.
	while stat("sounds") > 1:
		await wait(1 / fps)
	await wait(0.1)
	var shot = eyes.get_indicators()[0]
	expect([shot.category, shot.position.y > 150, shot.strength < 1], [&"magic", true, true])


func dots():
	endless_wall(-3)
	eyes.show_indicators = false
	eyes.ray_count = 256
	var color = eyes.get_category_color("gunfire")
	var shot = sound(looped(noise()), Vector3(-2, 0, -2), {"category": "gunfire"})
	await wait(0.3)
	var drawn = pixels_of(color)
	expect([drawn[0] > 200, drawn[1].x < 130], [true, true])
	eyes.hide()
	expect(pixels_of(color)[0], 0)
	eyes.show()
	eyes.opacity = 0.1
	await wait(0.1)
	expect(pixels_of(color)[0], 0)
	eyes.opacity = 1
	shot.position.z = -5
	await wait(1.6)
	expect(pixels_of(color)[0], 0)
	shot.position.z = -2
	eyes.ray_count = 0
	for second in 10:
		await wait(0.9)
		expect(pixels_of(color)[0], 0)


func styles():
	var looks = {}
	var names = Array(eyes.categories) + range(38).map(str) + [""]
	for category in names:
		var icon = eyes.get_category_icon(category).get_image().get_data()
		looks[[eyes.get_category_color(category), icon]] = true
	expect(looks.size(), 43)
	eyes.colors = []
	eyes.categories = []
	expect(eyes.get_category_color("gunfire"), Color.WHITE)


func toggling():
	house("boxes")
	for index in 30:
		sound(looped(tones([200])) if index == 0 else get_child(-1).stream, Vector3(3, 0, 0))
	get_child(-1).category = "gunfire"
	await wait(1)
	var before = counts()
	for frame in 300:
		eyes.visible = frame % 2 == 1
		eyes.ray_count = frame * 37 % 1025
		if frame % 3 == 0:
			remove_child(eyes)
			expect(eyes.get_indicators(), [])
			add_child(eyes)
		await wait(1 / fps)
	var shown = eyes.get_indicators()
	expect([counts(), shown.size()], [before, 2])
	expect(shown[0].position.distance_to(shown[1].position) > 0.8 * shown[1].size, true)
	add(eyes.duplicate())
	eyes.free()
	await wait(0.1)
