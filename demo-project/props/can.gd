class_name Can
extends RigidBody3D
## A thrown can. Each impact calls play_at(), which plays a one-shot for the player to hear, and
## emit_noise(), which alerts hearing sensors such as the guard's.

const CLANG: AudioStream = preload("res://sounds/can.wav")
## An impact that changes the velocity by this many metres per second is at full level.
const FULL_SPEED: float = 8.0
const SLOWEST_IMPACT: float = 0.7
const LIFE_SECONDS: float = 8.0

var _velocity_before: Vector3

@onready var _manager: PropagationManagerNode = PropagationManager


func _ready() -> void:
	_velocity_before = linear_velocity
	get_tree().create_timer(LIFE_SECONDS).timeout.connect(queue_free)


func _physics_process(_delta: float) -> void:
	var impact: float = linear_velocity.distance_to(_velocity_before)
	_velocity_before = linear_velocity
	if impact > SLOWEST_IMPACT:
		var level_db: float = linear_to_db(minf(impact / FULL_SPEED, 1.0))
		# play_at() uses Godot's default unit_size of 10 m, which is too loud for a can indoors.
		_manager.play_at(CLANG, global_position, level_db - 9.0)
		_manager.emit_noise(global_position, level_db, self)
