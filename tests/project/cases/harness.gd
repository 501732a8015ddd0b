extends "res://rig.gd"


func not_a_number():
	var player = AudioStreamPlayer.new()
	player.stream = AudioStreamGenerator.new()
	add_child(player)
	player.play()
	await wait(0.1)
	player.get_stream_playback().push_frame(Vector2(0, NAN))
	await wait(0.3)
	player.stop()
	await wait(0.1)
