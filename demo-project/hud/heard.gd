class_name Heard
extends RefCounted
## Reduces the result of a source's get_arrivals() to one level and one cutoff, for display.
##
## The level of an AmbientSource3D is the sum of its arrivals' power. The level of a
## PropagatedSound3D is that of its loudest arrival. The cutoff is a mean, weighted by power.

const SILENT_DB: float = -100.0

var volume_db: float = SILENT_DB
var cutoff_hz: float = 0.0


func _init(source: Node3D) -> void:
	var total_power: float = 0.0
	for arrival: Dictionary in source.call("get_arrivals"):
		var power: float = db_to_linear(arrival.volume_db) ** 2
		total_power += power
		cutoff_hz += (arrival.cutoff_hz - cutoff_hz) * power / total_power
		var is_bed: bool = source is AmbientSource3D
		volume_db = (
			linear_to_db(sqrt(total_power)) if is_bed else maxf(volume_db, arrival.volume_db)
		)
