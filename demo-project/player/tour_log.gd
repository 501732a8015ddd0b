class_name TourLog
extends Node
## Notes what the tour did and what the addon solved, for `cargo xtask demo --record` to plot.

var _captions: Array[Dictionary] = []
var _beds: Dictionary[String, Array] = {}


func _physics_process(_delta: float) -> void:
	for source: AmbientSource3D in get_tree().get_nodes_in_group("beds"):
		var heard: Heard = Heard.new(source)
		var point: Array[float] = [_seconds(), heard.volume_db, heard.cutoff_hz]
		var points: Array = _beds.get_or_add(String(source.name), [])
		points.append(point)


func add_caption(text: String) -> void:
	_captions.append({"seconds": _seconds(), "text": text})


func save(path: String) -> void:
	var text: String = JSON.stringify({"captions": _captions, "beds": _beds})
	FileAccess.open(path, FileAccess.WRITE).store_string(text)


func _seconds() -> float:
	return float(Engine.get_physics_frames()) / Engine.physics_ticks_per_second
