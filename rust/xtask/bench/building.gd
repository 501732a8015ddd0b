extends "res://bench/level.gd"
## A square grid of rooms. Each room has a pillar, and each inner wall has a doorway.
##
## Options: `side` (the number of rooms along each side), `zones`, `walls`, `sounds` (how many),
## `adopt` (propagate Godot's players), `idle` (nothing plays or moves), `bed` (one room has one),
## `ship` (the walls are one body, and everything sails), `reverb` (Master has Godot's reverb),
## `streaming` (a room is removed and added back every ten frames), `headphones`, `listeners` (how
## many, each walking its own way), and `rivers` (each sound runs along a path of 200 points).

const ROOM: Vector3 = Vector3(8, 3, 8)
const DOORWAY: Vector2 = Vector2(1.2, 2.1)
const WALL_METERS: float = 0.2
const WALKING_SPEED: float = 1.5
## Every fourth doorway has a door, and two of those are swinging at any time.
const DOORWAYS_PER_DOOR: int = 4
const SWINGING_DOORS: int = 2
const RIVER_POINTS: int = 200
const SAILING_SPEED: float = 8.0

## Each listener, and the places that it walks round.
var _walks: Dictionary[Camera3D, Array] = {}
var _rooms: Array[Node3D] = []
var _leaves: Array[Node3D] = []
var _movers: Dictionary[Node3D, Vector3] = {}
var _absent: Node3D
var _doorways: int = 0
var _frame: int = 0


func _init(options: Dictionary) -> void:
	super(options)
	var side: int = options.side
	for index: int in side * side:
		_rooms.append(_room(Vector2i(index % side, floori(float(index) / side))))
		add_child(_rooms[-1])
	if _is("ship"):
		_join_hull()
	if _is("bed"):
		_bed(_noise, _middle(Vector2i.ONE))
	for index: int in int(options.sounds):
		var place: Vector3 = _middle(Vector2i(randi() % side, randi() % side))
		place += Vector3(randf_range(-2.5, 2.5), randf() - 0.5, randf_range(-2.5, 2.5))
		var sound: Node3D = _sound(_noise, place, not _is("idle"))
		if _is("rivers"):
			sound.set("emitter_path", _river(sound.position))
		if index % 10 == 0:
			_movers[sound] = sound.position
	var first: Vector2i = Vector2i.ONE * (floori(side / 2.0) - 1)
	var corners: Array[Vector2i] = [Vector2i.ZERO, -Vector2i.ONE, Vector2i.ONE, Vector2i(1, -1)]
	for index: int in int(options.get("listeners", 1)):
		_add_listener(first + corners[index])


func _ready() -> void:
	get_node("/root/PropagationManager").set("output_mode", int(_is("headphones")))
	get_node("/root/PropagationManager").set("adopt_players", _is("adopt"))
	if _is("reverb"):
		AudioServer.add_bus_effect(0, AudioEffectReverb.new())


func _physics_process(delta: float) -> void:
	if _is("idle"):
		return
	_frame += 1
	var seconds: float = _frame * delta
	if _is("ship"):
		position += basis.z * SAILING_SPEED * delta
		rotation = Vector3(0, 0.02 * seconds, 0.05 * sin(seconds))
	for camera: Camera3D in _walks:
		var walk: Array = _walks[camera]
		camera.position = camera.position.move_toward(walk[0], WALKING_SPEED * delta)
		camera.rotation.y = sin(seconds)
		if camera.position == walk[0]:
			walk.append(walk.pop_front())
	for sound: Node3D in _movers:
		var angle: float = WALKING_SPEED * seconds
		sound.position = _movers[sound] + Vector3(cos(angle), 0, sin(angle))
	for turn: int in mini(SWINGING_DOORS, _leaves.size()):
		var leaf: Node3D = _leaves[(SWINGING_DOORS * floori(seconds / 2) + turn) % _leaves.size()]
		leaf.rotation.y = PI / 4 * (1 + cos(PI * seconds))
	if _is("streaming") and _frame % 5 == 0:
		if _absent:
			add_child(_absent)
			_absent = null
		else:
			_absent = _rooms.pick_random()
			remove_child(_absent)


func _exit_tree() -> void:
	if _absent:
		_absent.free()


## The listener jumps to the corner of the level, where a shot is fired.
func _on_teleport() -> void:
	for camera: Camera3D in _walks:
		camera.position = Vector3.ZERO
		_walks[camera] = [Vector3(2, 0, 2), Vector3.ZERO]
	_sound(_shot, _middle(Vector2i(1, 1)))


## A shot is fired in the far corner.
func _on_far_shot() -> void:
	_sound(_shot, Vector3.ZERO)


## Moves every wall's shape to one body.
func _join_hull() -> void:
	var hull: AnimatableBody3D = AnimatableBody3D.new()
	hull.sync_to_physics = false
	for body: Node3D in find_children("*", "PhysicsBody3D", true, false):
		if body is AnimatableBody3D:
			body.set("sync_to_physics", false)
			continue
		var shape: Node3D = body.get_child(0)
		body.remove_child(shape)
		shape.transform = body.get_parent_node_3d().transform * body.transform
		hull.add_child(shape)
		body.free()
	add_child(hull)


## The listener walks round four rooms. Each one after the first has a viewport of its own.
func _add_listener(first: Vector2i) -> void:
	var camera: Camera3D = Camera3D.new()
	var parent: Node = self
	if _walks:
		parent = SubViewport.new()
		parent.set("audio_listener_enable_3d", true)
		add_child(parent)
	_walks[camera] = []
	var ring: Array[Vector2i] = [Vector2i.ZERO, Vector2i.RIGHT, Vector2i.ONE, Vector2i.DOWN]
	for step: int in 4:
		var from: Vector2i = first + ring[step]
		_walks[camera].append_array([_middle(from), _doorway(from, first + ring[(step + 1) % 4])])
	camera.position = _walks[camera][0]
	parent.add_child(camera)


## A winding path 100 m long, with its middle at a place.
func _river(middle: Vector3) -> Path3D:
	var path: Path3D = Path3D.new()
	path.curve = Curve3D.new()
	for index: int in RIVER_POINTS:
		var meters: float = 100.0 * index / RIVER_POINTS - 50
		path.curve.add_point(Vector3(meters, 0, 3 * sin(meters / 5)))
	path.position = middle
	path.rotation.y = randf() * PI
	add_child(path)
	return path


func _middle(square: Vector2i) -> Vector3:
	return Vector3(square.x, 0, square.y) * ROOM


## Doorways are staggered, so that no line of sight runs through a whole row.
func _doorway(from: Vector2i, to: Vector2i) -> Vector3:
	var first: Vector2i = from.min(to)
	var along: Vector3 = Vector3(absi(to.y - from.y), 0, absi(to.x - from.x))
	return (_middle(from) + _middle(to)) / 2 + along * (2 if (first.x + first.y) % 2 == 0 else -2)


func _room(square: Vector2i) -> Node3D:
	var room: Node3D = Node3D.new()
	var middle: Vector3 = _middle(square)
	if _is("zones"):
		_box(room, AudioZone3D.new(), middle, ROOM)
	if _is("walls"):
		for height: float in [-1.0, 1.0]:
			var slab: Vector3 = middle + Vector3.UP * height * (ROOM.y + WALL_METERS) / 2
			_box(room, StaticBody3D.new(), slab, Vector3(ROOM.x, WALL_METERS, ROOM.z))
		_box(room, StaticBody3D.new(), middle + Vector3(1.5, 0, -1.5), Vector3(0.8, ROOM.y, 0.8))
	var grid: Rect2i = Rect2i(0, 0, _options.side, _options.side)
	for way: Vector2i in [Vector2i.RIGHT, Vector2i.DOWN, Vector2i.LEFT, Vector2i.UP]:
		var is_inner: bool = grid.has_point(square + way)
		if not is_inner or way.x + way.y > 0:
			_wall(room, square, square + way, is_inner)
	return room


## The wall's origin is the middle of its doorway, and its X axis runs along the wall.
func _wall(room: Node3D, from: Vector2i, to: Vector2i, is_inner: bool) -> void:
	var wall: Node3D = Node3D.new()
	wall.position = _doorway(from, to)
	wall.rotation.y = 0.0 if from.x == to.x else PI / 2
	room.add_child(wall)
	var center: Vector3 = (_middle(from) + _middle(to)) / 2
	var left: float = (center - wall.position).dot(wall.basis.x) - ROOM.x / 2
	var half: float = DOORWAY.x / 2 if is_inner else 0.0
	var parts: Array[Rect2] = [
		Rect2(left, 0, -half - left, ROOM.y), Rect2(half, 0, ROOM.x + left - half, ROOM.y)
	]
	if is_inner:
		parts.append(Rect2(-half, DOORWAY.y, DOORWAY.x, ROOM.y - DOORWAY.y))
		_fit_doorway(wall)
	for part: Rect2 in parts if _is("walls") else []:
		var place: Vector3 = Vector3(part.get_center().x, part.get_center().y - ROOM.y / 2, 0)
		_box(wall, StaticBody3D.new(), place, Vector3(part.size.x, part.size.y, WALL_METERS))


func _fit_doorway(wall: Node3D) -> void:
	var place: Vector3 = Vector3.UP * (DOORWAY.y - ROOM.y) / 2
	var portal: AudioPortal3D = AudioPortal3D.new() if _is("zones") else null
	if portal:
		_box(wall, portal, place, Vector3(DOORWAY.x, DOORWAY.y, 1))
	_doorways += 1
	if _doorways % DOORWAYS_PER_DOOR != 0:
		return
	var leaf: Node3D = AnimatableBody3D.new() if _is("walls") else Node3D.new()
	_box(wall, leaf, place + Vector3.LEFT * DOORWAY.x / 2, Vector3(DOORWAY.x, DOORWAY.y, 0.05))
	(leaf.get_child(0) as Node3D).position.x = DOORWAY.x / 2
	_leaves.append(leaf)
	var shut: Transform3D = leaf.transform
	leaf.rotation.y = PI / 2
	if portal:
		var follower: PortalDoorFollower3D = PortalDoorFollower3D.new()
		follower.closed_transform = shut
		follower.open_transform = leaf.transform
		leaf.add_child(follower)
		portal.door_source = follower
