class_name Heard
extends RefCounted
## A source's arrivals, summed to one level and one cutoff.

const SILENT_DB: float = -100.0

var volume_db: float = SILENT_DB
var cutoff_hz: float = 0.0


func _init(source: AmbientSource3D) -> void:
	var total_power: float = 0.0
	for arrival: Dictionary in source.get_arrivals():
		var power: float = db_to_linear(arrival.volume_db) ** 2
		total_power += power
		cutoff_hz += (arrival.cutoff_hz - cutoff_hz) * power / total_power
		volume_db = linear_to_db(sqrt(total_power))
