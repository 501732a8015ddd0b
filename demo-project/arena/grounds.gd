class_name Grounds
extends Node3D
## Builds the arena's level: a 4 x 4 grid of squares, with twelve roofed halls round an open court.
## Each square has a pile of crates, which the bots build up and dig away.

const SQUARES: int = 4
const SQUARE_METERS: float = 10.0
const HEIGHT_METERS: float = 3.6
const WALL_METERS: float = 0.4
const DOORWAY: Vector2 = Vector2(2.0, 2.6)
const HIGHEST_PILE: int = 3
const STONE: Material = preload("res://materials/stone.tres")
const PAVING: Material = preload("res://materials/paving.tres")
const BRICK: Material = preload("res://materials/brick.tres")
const WOOD: Material = preload("res://materials/floorboards.tres")

var _piles: Dictionary[Vector2i, Array] = {}


func _ready() -> void:
	var side: float = SQUARES * SQUARE_METERS
	_block(Vector3(side / 2, -0.5, side / 2), Vector3(side + 2, 1, side + 2), PAVING)
	for x: int in range(-1, SQUARES):
		for z: int in range(-1, SQUARES):
			var square: Vector2i = Vector2i(x, z)
			_build_wall(square, Vector2i.RIGHT)
			_build_wall(square, Vector2i.DOWN)
			if has(square):
				_furnish(square)


func has(square: Vector2i) -> bool:
	return Rect2i(0, 0, SQUARES, SQUARES).has_point(square)


func middle(square: Vector2i) -> Vector3:
	return Vector3(square.x + 0.5, 0, square.y + 0.5) * SQUARE_METERS


## Doorways are staggered, so that no line of sight runs through a whole row of halls.
func doorway(from: Vector2i, to: Vector2i) -> Vector3:
	var first: Vector2i = from.min(to)
	var along: Vector3 = Vector3(absi(to.y - from.y), 0, absi(to.x - from.x))
	var offset: float = 2.0 if (first.x + first.y) % 2 == 0 else -2.0
	return (middle(from) + middle(to)) / 2 + along * offset


func pile_place(square: Vector2i) -> Vector3:
	return middle(square) + Vector3(3.8, 0, -3.8)


func pile_height(square: Vector2i) -> int:
	return _piles[square].size()


func build_on(square: Vector2i) -> void:
	if pile_height(square) < HIGHEST_PILE:
		var place: Vector3 = pile_place(square) + Vector3.UP * (pile_height(square) + 0.5)
		var crate: StaticBody3D = _block(place, Vector3(1.4, 1, 1.4), WOOD)
		# Crates occlude sound, but the baker must not mistake them for walls.
		crate.add_to_group("audio_bake_ignore")
		_piles[square].append(crate)


func dig_at(square: Vector2i) -> void:
	if pile_height(square) > 0:
		(_piles[square].pop_back() as Node).queue_free()


func _is_court(square: Vector2i) -> bool:
	return Rect2i(1, 1, SQUARES - 2, SQUARES - 2).has_point(square)


func _furnish(square: Vector2i) -> void:
	_piles[square] = []
	build_on(square)
	if _is_court(square):
		return
	var roof: Vector3 = Vector3(SQUARE_METERS, WALL_METERS, SQUARE_METERS)
	_block(middle(square) + Vector3.UP * (HEIGHT_METERS + WALL_METERS / 2), roof, STONE)
	var lamp: OmniLight3D = OmniLight3D.new()
	lamp.position = middle(square) + Vector3.UP * 2.4
	lamp.light_color = Color(1.0, 0.82, 0.6)
	lamp.light_energy = 0.7
	lamp.omni_range = 7.5
	add_child(lamp)


func _build_wall(square: Vector2i, direction: Vector2i) -> void:
	var beyond: Vector2i = square + direction
	if not (has(square) or has(beyond)) or (_is_court(square) and _is_court(beyond)):
		return
	var center: Vector3 = (middle(square) + middle(beyond)) / 2
	var along: Vector3 = Vector3(direction.y, 0, direction.x)
	var half: float = SQUARE_METERS / 2
	var parts: Array[Rect2] = [Rect2(-half, 0, SQUARE_METERS, HEIGHT_METERS)]
	if has(square) and has(beyond):
		var left: float = (doorway(square, beyond) - center).dot(along) - DOORWAY.x / 2
		parts = [
			Rect2(-half, 0, left + half, HEIGHT_METERS),
			Rect2(left, DOORWAY.y, DOORWAY.x, HEIGHT_METERS - DOORWAY.y),
			Rect2(left + DOORWAY.x, 0, half - left - DOORWAY.x, HEIGHT_METERS),
		]
	for part: Rect2 in parts:
		var place: Vector3 = center + along * part.get_center().x + Vector3.UP * part.get_center().y
		var size: Vector3 = Vector3(direction.x, 0, direction.y) * WALL_METERS + along * part.size.x
		var material: Material = BRICK if _is_court(square) or _is_court(beyond) else STONE
		_block(place, size + Vector3.UP * part.size.y, material)


func _block(place: Vector3, size: Vector3, material: Material) -> StaticBody3D:
	var block: StaticBody3D = Block.of(size, material)
	block.position = place
	add_child(block)
	return block
