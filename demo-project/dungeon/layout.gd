class_name DungeonLayout
extends RefCounted
## A random floor plan: a grid of chambers, joined by a tree of corridors.
##
## The START and VAULT chambers are neighbours, but no corridor joins them directly. Only a cracked
## wall separates them, so knocking it through gives sound a much shorter path.

## The distance between the centres of neighbouring chambers, in tiles.
const PITCH: int = 8
## The number of chambers along each side of the grid.
const CHAMBERS: Vector2i = Vector2i(3, 3)
## The chamber where the player starts.
const START: Vector2i = Vector2i(0, 2)
## The chamber that holds the machine.
const VAULT: Vector2i = Vector2i(0, 1)

var open: Dictionary[Vector2i, bool] = {}
var chambers: Dictionary[Vector2i, Rect2i] = {}
var cracked: Vector2i

var _random: RandomNumberGenerator = RandomNumberGenerator.new()


func _init(layout_seed: int) -> void:
	_random.seed = layout_seed
	for x: int in CHAMBERS.x:
		for y: int in CHAMBERS.y:
			var chamber: Vector2i = Vector2i(x, y)
			var reach: Vector2i = Vector2i(_random.randi_range(1, 2), _random.randi_range(1, 2))
			chambers[chamber] = Rect2i(middle(chamber) - reach, reach * 2 + Vector2i.ONE)
	chambers[VAULT] = chambers[VAULT].grow_side(SIDE_BOTTOM, _gap_to_start() - 1)
	cracked = Vector2i(middle(START).x, chambers[VAULT].end.y)
	for area: Rect2i in chambers.values():
		_dig(area)
	_join(START, {START: true})


func middle(chamber: Vector2i) -> Vector2i:
	return chamber * PITCH + Vector2i(3, 3)


func size() -> Vector2i:
	return CHAMBERS * PITCH - Vector2i.ONE


func _gap_to_start() -> int:
	return chambers[START].position.y - chambers[VAULT].end.y


func _join(from: Vector2i, reached: Dictionary[Vector2i, bool]) -> void:
	var steps: Array[Vector2i] = [Vector2i.LEFT, Vector2i.RIGHT, Vector2i.UP, Vector2i.DOWN]
	while not steps.is_empty():
		var step: Vector2i = steps.pop_at(_random.randi_range(0, steps.size() - 1))
		var to: Vector2i = from + step
		if chambers.has(to) and not reached.has(to) and [from, to] != [START, VAULT]:
			reached[to] = true
			_dig(Rect2i(middle(from), Vector2i.ONE).merge(Rect2i(middle(to), Vector2i.ONE)))
			_join(to, reached)


func _dig(area: Rect2i) -> void:
	for x: int in range(area.position.x, area.end.x):
		for y: int in range(area.position.y, area.end.y):
			open[Vector2i(x, y)] = true
