class_name Guard
extends Node3D
## A guard who patrols the hallway. When his HearingSensor3D reports a noise, he stops and turns to
## face it.

const SPEED: float = 1.0
const STRIDE_METERS: float = 0.62
const TURN_SPEED: float = 5.0
const ALERT_SECONDS: float = 4.0

## The far end of his patrol. The near end is his position when the scene starts.
@export var turning_point: Vector3

var _alert_seconds: float = 0.0
var _heading: float = 0.0
var _strides: float = 0.0

@onready var _post: Vector3 = position
@onready var _to: Vector3 = turning_point
@onready var _footsteps: PropagatedSound3D = $Footsteps
@onready var _mark: Label3D = $Mark
@onready var _legs: Array[Node3D] = [$LeftLeg, $RightLeg]


func _physics_process(delta: float) -> void:
	_alert_seconds -= delta
	_mark.visible = is_alert()
	if not is_alert():
		_pace(delta)
	rotation.y = lerp_angle(rotation.y, _heading, TURN_SPEED * delta)


func start_beat() -> void:
	position = _post
	_to = turning_point
	set_physics_process(true)


func is_alert() -> bool:
	return _alert_seconds > 0.0


func _pace(delta: float) -> void:
	if position == _to:
		_to = turning_point if position == _post else _post
	_face(_to - position)
	position = position.move_toward(_to, SPEED * delta)
	var before: float = _strides
	_strides += SPEED * delta / STRIDE_METERS
	if floorf(_strides) != floorf(before):
		_footsteps.play()
	_legs[0].rotation.x = 0.35 * cos(PI * _strides)
	_legs[1].rotation.x = -_legs[0].rotation.x


func _face(direction: Vector3) -> void:
	_heading = atan2(-direction.x, -direction.z)


func _on_heard(_source: Node3D, result: PropagationResult) -> void:
	_alert_seconds = ALERT_SECONDS
	# The direction is the one that the sound arrives from, such as a doorway, and not the straight
	# line to its source.
	_face(result.direction)
