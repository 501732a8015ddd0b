extends Control
## Draws the zones and portals from above, with the path that each sound takes to the listener.

const PIXELS_PER_METER: float = 15.0
## The X and Z of the point in the level that is drawn at the centre of the plan.
const MIDDLE: Vector2 = Vector2(2.7, 1.6)
const OPEN: Color = Color("9be28f")
const SHUT: Color = Color("e2665c")
const ON_PATROL: Color = Color("8fa3d9")

@export var level: Node3D
@export var player: Player
@export var guard: Guard

@onready var _manager: PropagationManagerNode = PropagationManager
@onready var _zones: Array[Node] = level.find_children("*", "AudioZone3D")
@onready var _portals: Array[Node] = level.find_children("*", "AudioPortal3D")


func _process(_delta: float) -> void:
	queue_redraw()


func _draw() -> void:
	for zone: AudioZone3D in _zones:
		if not zone.outdoors:
			_draw_zone(zone)
	for portal: AudioPortal3D in _portals:
		_draw_portal(portal)
	for source: AmbientSource3D in get_tree().get_nodes_in_group("beds"):
		for arrival: Dictionary in source.get_arrivals():
			_draw_path(source, arrival)
	for sound: PropagatedSound3D in get_tree().get_nodes_in_group("sounds"):
		for arrival: Dictionary in sound.get_arrivals():
			_draw_path(sound, arrival)
	_draw_arrow(_project(guard.global_position), guard, SHUT if guard.is_alert() else ON_PATROL)
	_draw_arrow(_listener(), player, Color.WHITE)


func _draw_arrow(at: Vector2, person: Node3D, color: Color) -> void:
	var ahead: Vector2 = Vector2.UP.rotated(-person.rotation.y) * 8
	draw_colored_polygon([at + ahead, at + ahead.rotated(2.5), at + ahead.rotated(-2.5)], color)


func _draw_zone(zone: AudioZone3D) -> void:
	var half: Vector3 = _box_size(zone) / 2
	var rect: Rect2 = Rect2(_project(zone.global_position - half), Vector2.ZERO)
	rect = rect.expand(_project(zone.global_position + half))
	var is_current: bool = zone == _manager.get_listener_zone()
	draw_rect(rect, Color(1, 1, 1, 0.22 if is_current else 0.08))
	if rect.size.x > 50:
		var corner: Vector2 = Vector2(rect.position.x, rect.end.y - 7)
		var label: String = zone.name.capitalize()
		draw_string(
			get_theme_default_font(), corner, label, HORIZONTAL_ALIGNMENT_CENTER, rect.size.x, 11
		)


func _draw_portal(portal: AudioPortal3D) -> void:
	var color: Color = SHUT.lerp(OPEN, portal.get_transmission())
	var half: Vector3 = portal.global_basis.x * _box_size(portal).x / 2
	var is_skylight: bool = absf(portal.global_basis.z.y) > 0.5
	var width: float = _box_size(portal).y * PIXELS_PER_METER if is_skylight else 4.0
	var center: Vector3 = portal.global_position
	draw_line(_project(center - half), _project(center + half), color, width)


func _draw_path(source: Node3D, arrival: Dictionary) -> void:
	var points: PackedVector2Array = []
	if source is PropagatedSound3D:
		points.append(_project(source.global_position))
	for portal: AudioPortal3D in arrival.portals:
		points.append(_project(portal.global_position))
	points.append(_listener())
	var strength: float = clampf(1.0 + arrival.volume_db / 70.0, 0.2, 1.0)
	var color: Color = Color(source.get_meta("color"), strength)
	if points.size() > 1:
		draw_polyline(points, color, 3.0 * strength, true)
		draw_circle(points[0], 4, color)
	else:
		draw_circle(points[0], 13, color, false, 2, true)


## The player's position on the plan, clamped so that it stays visible far out in the garden.
func _listener() -> Vector2:
	return _project(player.global_position).clamp(Vector2.ONE * 14, size - Vector2.ONE * 14)


func _box_size(area: Area3D) -> Vector3:
	return ((area.get_child(0) as CollisionShape3D).shape as BoxShape3D).size


func _project(point: Vector3) -> Vector2:
	return size / 2 + (Vector2(point.x, point.z) - MIDDLE) * PIXELS_PER_METER
