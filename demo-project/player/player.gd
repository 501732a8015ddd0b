class_name Player
extends CharacterBody3D
## A first-person player. The addon uses the current camera as its listener, so the player needs no
## audio set-up.

const WALK_SPEED: float = 2.2
const RUN_SPEED: float = 5.0
const RADIANS_PER_PIXEL: float = 0.0025
const REACH_METERS: float = 2.6
const CAN: PackedScene = preload("res://props/can.tscn")
## The velocity of a thrown can in the camera's space: forwards and a little up.
const THROW: Vector3 = Vector3(0, 0.5, -6)

@onready var camera: Camera3D = $Camera


func _physics_process(delta: float) -> void:
	var direction: Vector3 = Vector3(_axis(KEY_A, KEY_D), 0, _axis(KEY_W, KEY_S)).normalized()
	var speed: float = RUN_SPEED if Input.is_physical_key_pressed(KEY_SHIFT) else WALK_SPEED
	velocity = basis * direction * speed + Vector3.UP * velocity.y + get_gravity() * delta
	rotate_y(_axis(KEY_RIGHT, KEY_LEFT) * 2.0 * delta)
	move_and_slide()


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action_pressed("ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		var turn: Vector2 = (event as InputEventMouseMotion).screen_relative * -RADIANS_PER_PIXEL
		rotate_y(turn.x)
		camera.rotation.x = clampf(camera.rotation.x + turn.y, -1.5, 1.5)


func throw_can() -> void:
	var can: Can = CAN.instantiate()
	can.position = camera.global_position + Vector3.DOWN * 0.2
	can.linear_velocity = camera.global_basis * THROW
	can.add_collision_exception_with(self)
	add_sibling(can)


## Returns the node within reach that the player faces most directly, or null if there is none.
func in_reach(things: Array[Node]) -> Node3D:
	var best: Node3D = null
	var best_alignment: float = 0.3
	for thing: Node3D in things:
		var offset: Vector3 = thing.global_position - global_position
		var alignment: float = offset.normalized().dot(-basis.z)
		if offset.length() < REACH_METERS and alignment > best_alignment:
			best = thing
			best_alignment = alignment
	return best


func _axis(negative: Key, positive: Key) -> float:
	var pressed: Callable = Input.is_physical_key_pressed
	return float(pressed.call(positive)) - float(pressed.call(negative))
