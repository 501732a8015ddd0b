extends "res://bench/level.gd"
## Open ground with no zones, and one kind of large thing on it.
##
## Options: `triangles` (of a collision mesh, or of a `visible` one), `mesh_meters` (how far away
## that is), `cells` (of a GridMap), `bodies` (static walls), `lift` (one that keeps moving),
## `sensors`, `sounds` (loops that play from the start), `wav_seconds` and `qoa` (a long file), and
## `cell_size` (of a bake).

const EARS: Vector3 = Vector3(0, 1.7, 0)
const SHOTS: int = 10
const RUNNING_SPEED: float = 200.0

var _listener: Camera3D = _camera(EARS)
var _grid: GridMap
var _long_file: AudioStreamWAV
var _lift: AnimatableBody3D
var _speed: float = 0.0


func _init(options: Dictionary) -> void:
	super(options)
	_box(self, StaticBody3D.new(), Vector3.DOWN, Vector3(100, 1, 100))
	if options.has("triangles"):
		_add_mesh(options.triangles, options.get("mesh_meters", 0.0))
	if options.has("cells"):
		_add_grid(options.cells)
	if options.has("wav_seconds"):
		_long_file = _file_of(options.wav_seconds)
	if options.get("event") == "bake":
		_add_shed()
	if _is("lift"):
		_lift = AnimatableBody3D.new()
		_box(self, _lift, Vector3(6, 0, 0), Vector3(3, 0.2, 3))
	var reach: float = 4.0 * sqrt(options.get("bodies", 0))
	for index: int in int(options.get("bodies", 0)):
		var wall: StaticBody3D = StaticBody3D.new()
		wall.rotation.y = randf() * PI
		_box(self, wall, _somewhere(reach), Vector3(4, 4, 0.3))
	for index: int in 0 if _is("plain") else int(options.get("sensors", 0)):
		var sensor: HearingSensor3D = HearingSensor3D.new()
		sensor.position = _somewhere(reach)
		add_child(sensor)
	for index: int in int(options.get("sounds", 0)):
		_sound(_noise, _somewhere(20))


func _physics_process(delta: float) -> void:
	_listener.position.x += _speed * delta
	if _lift:
		_lift.position.y += delta


func _on_shot() -> void:
	_sound(_shot, EARS + Vector3(12, 0, 5))


func _on_shots() -> void:
	for index: int in SHOTS:
		_sound(_shot, _somewhere(30))


func _on_approach() -> void:
	_speed = RUNNING_SPEED


func _on_cell() -> void:
	_grid.set_cell_item(Vector3i(1, 0, 0), 0)


func _on_bed() -> void:
	_bed(_long_file, Vector3.ZERO)


func _on_loop() -> void:
	_sound(_long_file, Vector3.FORWARD)


func _somewhere(reach: float) -> Vector3:
	return EARS + Vector3(randf_range(-reach, reach), 0, randf_range(-reach, reach))


## A room for a bake to find.
func _add_shed() -> void:
	for axis: Vector3 in [Vector3.RIGHT, Vector3.UP, Vector3.BACK]:
		for side: float in [-4.0, 4.0]:
			_box(
				self, StaticBody3D.new(), Vector3.UP * 12 + axis * side, Vector3.ONE * 9 - axis * 8
			)


## Rolling hills, 200 m across.
func _add_mesh(triangles: int, meters: float) -> void:
	var side: int = int(sqrt(triangles / 2.0))
	var points: PackedVector3Array = []
	for index: int in (side + 1) * (side + 1):
		var at: Vector2 = Vector2(index % (side + 1), floori(index / (side + 1.0))) * 200 / side
		points.append(Vector3(at.x - 100, 3 * sin(at.x / 3) * sin(at.y / 3) - 1, at.y - 100))
	var faces: PackedVector3Array = []
	var indices: PackedInt32Array = []
	for index: int in side * side:
		var first: int = index + floori(float(index) / side)
		for corner: int in [0, 1, side + 1, 1, side + 2, side + 1]:
			faces.append(points[first + corner])
			indices.append(first + corner)
	if _is("visible"):
		var arrays: Array = []
		arrays.resize(Mesh.ARRAY_MAX)
		arrays[Mesh.ARRAY_VERTEX] = points
		arrays[Mesh.ARRAY_INDEX] = indices
		var hills: MeshInstance3D = MeshInstance3D.new()
		hills.mesh = ArrayMesh.new()
		(hills.mesh as ArrayMesh).add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
		add_child(hills)
		return
	var mesh: ConcavePolygonShape3D = ConcavePolygonShape3D.new()
	mesh.set_faces(faces)
	var shape: CollisionShape3D = CollisionShape3D.new()
	shape.shape = mesh
	var body: StaticBody3D = StaticBody3D.new()
	body.position.x = meters
	body.add_child(shape)
	add_child(body)


## A floor of blocks, with a pillar on every seventh.
func _add_grid(cells: int) -> void:
	var block: BoxShape3D = BoxShape3D.new()
	block.size = Vector3.ONE * 2
	_grid = GridMap.new()
	_grid.mesh_library = MeshLibrary.new()
	_grid.mesh_library.create_item(0)
	_grid.mesh_library.set_item_shapes(0, [block, Transform3D.IDENTITY])
	var half: int = int(sqrt(cells * 7 / 8.0) / 2)
	for x: int in range(-half, half):
		for z: int in range(-half, half):
			_grid.set_cell_item(Vector3i(x, -1, z), 0)
			if posmod(x + 3 * z, 7) == 5:
				_grid.set_cell_item(Vector3i(x, 0, z), 0)
	add_child(_grid)


## Stereo noise, with its loop turned on as an import leaves it: with an end of 0.
func _file_of(seconds: int) -> AudioStreamWAV:
	var file: AudioStreamWAV = _shot.duplicate()
	var data: PackedByteArray = []
	for index: int in ceili(seconds / _shot.get_length()):
		data.append_array(_shot.data)
	file.data = data.slice(0, seconds * file.mix_rate * 4)
	if _is("qoa"):
		file.save_to_wav("user://long.wav")
		file = AudioStreamWAV.load_from_file("user://long.wav", {"compress/mode": 2})
	file.loop_mode = AudioStreamWAV.LOOP_FORWARD
	return file
