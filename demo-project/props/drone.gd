class_name Drone
extends PropagatedSound3D
## Circles the camera, and on every other lap passes over it. On headphones, you can tell when it is
## in front, behind or overhead.

const RADIUS: float = 1.0
const LAP_SECONDS: float = 4.0

var _laps: float = 0.0


func _ready() -> void:
	stream = load("res://sounds/drone.wav")
	unit_size = RADIUS
	var ball: SphereMesh = SphereMesh.new()
	ball.radius = 0.05
	ball.height = 0.05
	var body: MeshInstance3D = MeshInstance3D.new()
	body.mesh = ball
	add_child(body)
	_fly()
	play()


func _physics_process(delta: float) -> void:
	_laps += delta / LAP_SECONDS
	_fly()


## The first half of every second lap goes from the front to the back by way of the top.
func _fly() -> void:
	var is_overhead: bool = fmod(_laps, 2.0) >= 1.0 and fmod(_laps, 2.0) < 1.5
	var axis: Vector3 = Vector3.RIGHT if is_overhead else Vector3.UP
	var offset: Vector3 = (Vector3.FORWARD * RADIUS).rotated(axis, TAU * _laps)
	global_position = get_viewport().get_camera_3d().global_position + offset
