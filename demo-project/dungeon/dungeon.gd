extends Exhibit
## A dungeon that is generated while the game runs. It has no hand-placed zones or portals: an
## AudioZoneBaker3D finds them in the background, and again whenever the walls change.

const TILE_METERS: float = 2.0
const HEIGHT_METERS: float = 3.0
const REACH_METERS: float = 3.5
const STONE: Material = preload("res://materials/stone.tres")
const PAVING: Material = preload("res://materials/paving.tres")
const BRICK: Material = preload("res://materials/brick.tres")

var _layout: DungeonLayout
var _cracked_wall: StaticBody3D
var _bake_start: int = 0

@onready var _masonry: Node3D = $Masonry
@onready var _baker: AudioZoneBaker3D = $Baker
@onready var _machine: PropagatedSound3D = $Machine
@onready var _crash: PropagatedSound3D = $Crash
@onready var _room: Label = %Room


func _ready() -> void:
	_baker.bake_progress.connect(_show_progress)
	_baker.bake_finished.connect(_show_result)
	super()
	_generate(1)
	await _baker.bake_finished
	_machine.play()
	_tour.record_if_asked()


func _process(_delta: float) -> void:
	_prompt.text = "E: knock it through" if _is_wall_in_reach() else ""
	var zone: AudioZone3D = _manager.get_listener_zone()
	var listener: Vector3 = _player.camera.global_position
	var heard: PropagationResult = _manager.query(_machine.global_position, listener)
	var place: StringName = zone.name if zone else &"no zone"
	_room.text = "In %s\nThe machine is %.0f m away by ear" % [place, heard.distance]


func _press(key: Key) -> void:
	match key:
		KEY_E when _is_wall_in_reach():
			_knock_through()
		KEY_N when not _tour.is_running:
			_generate(randi())
		KEY_TAB:
			_baker.show_zones = not _baker.show_zones
		KEY_T when not _tour.is_running:
			_generate(1)


func _generate(layout_seed: int) -> void:
	_layout = DungeonLayout.new(layout_seed)
	for piece: Node in _masonry.get_children():
		piece.queue_free()
	var whole: Rect2i = Rect2i(Vector2i.ZERO, _layout.size())
	_build(whole, -0.5, 0.0, PAVING)
	_build(whole, HEIGHT_METERS, HEIGHT_METERS + 0.5, STONE)
	for y: int in whole.size.y:
		var start: int = 0
		for x: int in whole.size.x + 1:
			var tile: Vector2i = Vector2i(x, y)
			if x == whole.size.x or _layout.open.has(tile) or tile == _layout.cracked:
				if x > start:
					_build(Rect2i(start, y, x - start, 1), 0.0, HEIGHT_METERS, STONE)
				start = x + 1
	_cracked_wall = _build(Rect2i(_layout.cracked, Vector2i.ONE), 0.0, HEIGHT_METERS, BRICK)
	for chamber: Vector2i in _layout.chambers:
		_light(chamber)
	_machine.position = _floor_of(_layout.middle(DungeonLayout.VAULT)) + Vector3.UP * 0.6
	_crash.position = _cracked_wall.position
	_player.transform = Transform3D(Basis(), _floor_of(_layout.middle(DungeonLayout.START)))
	_bake()


func _knock_through() -> void:
	_cracked_wall.queue_free()
	_cracked_wall = null
	_crash.play()
	_bake()


func _bake() -> void:
	_bake_start = Time.get_ticks_msec()
	# A recording does not run in real time, so it waits for the bake in order to be repeatable.
	if Engine.get_write_movie_path():
		_baker.bake.call_deferred()
	else:
		_baker.bake_async()


func _build(tiles: Rect2i, bottom: float, top: float, material: Material) -> StaticBody3D:
	var plan: Rect2 = Rect2(tiles.position * TILE_METERS, tiles.size * TILE_METERS)
	var body: StaticBody3D = Block.of(Vector3(plan.size.x, top - bottom, plan.size.y), material)
	body.position = Vector3(plan.get_center().x, (bottom + top) / 2, plan.get_center().y)
	_masonry.add_child(body)
	return body


func _light(chamber: Vector2i) -> void:
	var torch: OmniLight3D = OmniLight3D.new()
	torch.position = _floor_of(_layout.middle(chamber)) + Vector3.UP * 1.9
	torch.light_color = Color(1.0, 0.72, 0.42)
	torch.omni_range = 10.0
	_masonry.add_child(torch)


func _floor_of(tile: Vector2i) -> Vector3:
	return Vector3(tile.x + 0.5, 0, tile.y + 0.5) * TILE_METERS


func _is_wall_in_reach() -> bool:
	if _cracked_wall == null or _tour.is_running:
		return false
	return _player.position.distance_to(_cracked_wall.position) < REACH_METERS


func _show_progress(done: float) -> void:
	_mode.text = "Baking: %d%%" % (done * 100)


func _show_result(_succeeded: bool) -> void:
	var portals: int = _baker.find_children("*", "AudioPortal3D", false, false).size()
	var seconds: float = (Time.get_ticks_msec() - _bake_start) / 1000.0
	var counts: Array = [_baker.get_child_count() - portals, portals, seconds]
	_mode.text = "%d zones and %d portals, baked in %.1f s" % counts


func _follow_cue(cue: StringName) -> void:
	if cue == &"knock_through":
		_knock_through()
