class_name TourLog
extends Node
## Logs a tour's captions, and each source's level and cutoff in every physics tick.
## `cargo xtask demo --record` plots the log.

var guard: Guard

var _captions: Array[Dictionary] = []
## One entry for each tick in which the guard was alert: his X and Z, then those of his direction.
var _alerts: Array[Array] = []
var _sources: Dictionary[String, Array] = {}


func _physics_process(_delta: float) -> void:
	if guard and guard.is_alert() and guard.is_physics_processing():
		var ahead: Vector3 = -guard.basis.z
		_alerts.append([guard.position.x, guard.position.z, ahead.x, ahead.z])
	for source: Node3D in get_tree().get_nodes_in_group("metered"):
		var heard: Heard = Heard.new(source)
		var point: Array[float] = [_seconds(), heard.volume_db, heard.cutoff_hz]
		var points: Array = _sources.get_or_add(String(source.name), [])
		points.append(point)


func add_caption(text: String) -> void:
	_captions.append({"seconds": _seconds(), "text": text})


func save(path: String) -> void:
	var text: String = JSON.stringify(
		{"captions": _captions, "sources": _sources, "alerts": _alerts}
	)
	FileAccess.open(path, FileAccess.WRITE).store_string(text)


func _seconds() -> float:
	return float(Engine.get_physics_frames()) / Engine.physics_ticks_per_second
