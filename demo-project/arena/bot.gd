class_name Bot
extends Node3D
## A bot that runs from hall to hall, and stops to shoot, dig or build. While it stands still, it
## turns towards any gunfire that its HearingSensor3D reports.

const SPEED: float = 3.6
const STRIDE_METERS: float = 1.3
const TURN_SPEED: float = 9.0
const DIRECTIONS: Array[Vector2i] = [Vector2i.LEFT, Vector2i.RIGHT, Vector2i.UP, Vector2i.DOWN]

var grounds: Grounds
## Whether each shot also calls emit_noise(), so that other bots can hear it.
var is_gun_noisy: bool = true

var _square: Vector2i
var _goals: Array[Vector3] = []
var _heading: float = 0.0
var _strides: float = randf()
## After reaching its last goal, the bot plays `_tool` `_blows` times, `_interval` seconds apart.
var _tool: PropagatedSound3D
var _blows: int = 0
var _interval: float = 0.0
var _until_blow: float = 0.0

@onready var _manager: PropagationManagerNode = PropagationManager
@onready var _steps: PropagatedSound3D = $Steps
@onready var _gun: PropagatedSound3D = $Gun
@onready var _pick: PropagatedSound3D = $Pick
@onready var _hammer: PropagatedSound3D = $Hammer
@onready var _flash: Node3D = $Gun/Flash


func _ready() -> void:
	_square = Vector2i(randi() % Grounds.SQUARES, randi() % Grounds.SQUARES)
	position = _anywhere()


func _physics_process(delta: float) -> void:
	rotation.y = lerp_angle(rotation.y, _heading, TURN_SPEED * delta)
	_flash.visible = _tool == _gun and _until_blow > _interval - 0.06 and _goals.is_empty()
	if not _goals.is_empty():
		_run(delta)
	elif _blows > 0:
		_work(delta)
	else:
		_plan()


func make_noise() -> void:
	_manager.emit_noise(_gun.global_position, 0.0, self)


func _run(delta: float) -> void:
	_face(_goals[0] - position)
	position = position.move_toward(_goals[0], SPEED * delta)
	if position == _goals[0]:
		_goals.pop_front()
	_strides += SPEED * delta / STRIDE_METERS
	if _strides >= 1.0:
		_strides -= 1.0
		_steps.play()


func _work(delta: float) -> void:
	_until_blow -= delta
	if _until_blow > 0.0:
		return
	_until_blow = _interval
	_blows -= 1
	_tool.play()
	if _tool == _gun:
		if is_gun_noisy:
			make_noise()
	elif _blows == 0 and _tool == _pick:
		grounds.dig_at(_square)
	elif _blows == 0:
		grounds.build_on(_square)


func _plan() -> void:
	var next: Vector2i = _square + DIRECTIONS.pick_random()
	if grounds.has(next):
		_goals.append(grounds.doorway(_square, next))
		_square = next
	_until_blow = 0.0
	if randf() < 0.5:
		_goals.append(_anywhere())
		_take_up(_gun, randi_range(0, 3), 0.16)
	else:
		_goals.append(grounds.pile_place(_square) + Vector3(-1.3, 0, randf_range(0.0, 1.2)))
		var is_high: bool = randf() * Grounds.HIGHEST_PILE < grounds.pile_height(_square)
		_take_up(_pick if is_high else _hammer, 4, 0.45)


func _take_up(tool: PropagatedSound3D, blows: int, interval: float) -> void:
	_tool = tool
	_blows = blows
	_interval = interval


func _anywhere() -> Vector3:
	return grounds.middle(_square) + Vector3(randf_range(-2.5, 2.5), 0, randf_range(-2.5, 2.5))


func _face(direction: Vector3) -> void:
	_heading = atan2(-direction.x, -direction.z)


func _on_heard(source: Node3D, result: PropagationResult) -> void:
	if source != self and _goals.is_empty():
		_face(result.direction)
