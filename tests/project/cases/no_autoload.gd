extends "res://level.gd"

var spans = {}
var notes = {}


func unmanaged():
	row(1)
	bed(noise()).name = "Rain"
	for frame in 30:
		await get_tree().process_frame
