extends Control
## Shows the level and low-pass cutoff at the listener of each source in the "metered" group.

const ROW_HEIGHT: float = 24.0
const BAR: Rect2 = Rect2(100, 8, 94, 9)
const RANGE_DB: float = 70.0

## The group is read only once, because picking up the radio reparents it, which would reorder the
## rows.
@onready var _sources: Array[Node] = get_tree().get_nodes_in_group("metered")


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	var top: Vector2 = Vector2.ZERO
	for source: Node3D in _sources:
		var heard: Heard = Heard.new(source)
		var color: Color = source.get_meta("color")
		var fill: Vector2 = Vector2(clampf(1.0 + heard.volume_db / RANGE_DB, 0, 1), 1)
		draw_rect(Rect2(top + BAR.position, BAR.size), Color(1, 1, 1, 0.12))
		draw_rect(Rect2(top + BAR.position, BAR.size * fill), color)
		_write(top, source.name, color)
		if heard.volume_db > Heard.SILENT_DB:
			_write(top + Vector2(204, 0), "%d dB" % roundi(heard.volume_db), Color.WHITE)
			_write(top + Vector2(262, 0), "%d Hz" % roundi(heard.cutoff_hz), Color.WHITE)
		top.y += ROW_HEIGHT


func _write(at: Vector2, text: String, color: Color) -> void:
	var font: Font = get_theme_default_font()
	draw_string(font, at + Vector2(0, 17), text, HORIZONTAL_ALIGNMENT_LEFT, -1, 14, color)
