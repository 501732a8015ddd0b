extends "res://cases/reverb.gd"


func six_rooms_with(streams):
	for index in 6:
		lined(Vector3(6 * index, 0, 0), ROOM, [0.1, 0.3, 0.15, 0.4, 0.2, 0.1][index])
		if index > 0:
			portal(Vector3(6 * index - 3, 0, 0))
	for count in [2, 6]:
		PropagationManager.max_reverbs = count
		camera.position.x = 0
		var sources = []
		for index in streams.size():
			var settings = WET.merged({"volume_db": -6})
			sources.append(sound(streams[index], Vector3(6 * index, 0, 2.5), settings))
			sources[-1].play(1.3 * index)
		await wait(2)
		await walk("%d" % count, Vector3(30, 0, 0))
		notes["reverbs %d" % count] = stat("reverbs")
		sources.map(func(source): source.free())
		await wait(4)


func six_rooms_noise():
	await six_rooms_with(range(6).map(func(_index): return looped(noise())))


func six_rooms_tone():
	await six_rooms_with([looped(tones([200]))])


## At 240 ticks a second, several ticks pass between two audio blocks.
func moving_return():
	fps = 60.0
	lined(Vector3.ZERO, HALL, 0.2)
	add_bus("Effects")
	var index = AudioServer.get_bus_index("Effects")
	var dull = AudioEffectLowPassFilter.new()
	dull.cutoff_hz = 300
	for volume in [-40, 12]:
		AudioServer.set_bus_volume_db(index, volume)
		var source = hiss(Vector3(9, 0, 0), {"bus": "Effects", "volume_db": -20 - volume / 2})
		await hold("alone %d" % volume)
		PropagationManager.play_at(tones([100]), Vector3.RIGHT, -75)
		await span("joined %d" % volume, 3)
		source.free()
		await wait(5)
	AudioServer.set_bus_volume_db(index, 0)
	AudioServer.add_bus_effect(index, dull)
	hiss(Vector3(9, 0, 0), {"bus": "Effects"})
	await hold("filtered")
	PropagationManager.play_at(tones([100]), Vector3.RIGHT, -40)
	await wait(2)
	await hold("filtered again")
	PropagationManager.play_at(tones([100]), Vector3.RIGHT, -60)
	await wait(0.3)
	AudioServer.set_bus_mute(index, true)
	await wait(0.05)
	await span("muted", 0.3)


func gaining_a_reverb():
	for leaf in row(3).slice(1):
		door(leaf, 0)
	PropagationManager.max_reverbs = 0
	sound(looped(tones([200])), Vector3(12, 0, 2), WET.merged({"volume_db": 20, "max_db": 20}))
	await hold("without")
	PropagationManager.max_reverbs = 4
	await span("gaining", 1)


func crowd():
	row(2)
	var stream = looped(noise())
	var settings = WET.merged({"volume_db": -20})
	sound(stream, Vector3(1, 0, 1), settings)
	await wait(1)
	var before = [stat("reverbs"), AudioServer.bus_count]
	for index in 99:
		sound(stream, Vector3(index % 10 * 0.3 - 1.4, 0, index * 0.03 - 1.5), settings)
	await wait(1)
	expect([stat("reverbs"), AudioServer.bus_count], before)
	expect(before[0], 1)
