class_name Crate
extends CharacterBody3D
## A crate that the player can drag about. It needs no audio code, because the addon follows moving
## colliders by itself.

const ARMS_LENGTH_METERS: float = 2.0
const SPEED: float = 4.0
const SLIDE_SECONDS: float = 1.5

var hauler: Player

@onready var _home: Vector3 = position


func _physics_process(_delta: float) -> void:
	if hauler:
		var goal: Vector3 = hauler.position - hauler.basis.z * ARMS_LENGTH_METERS
		velocity = (goal - position) * Vector3(SPEED, 0, SPEED)
		move_and_slide()


func slide_to(goal: Vector3) -> void:
	var tween: Tween = create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
	tween.tween_property(self, "position", goal, SLIDE_SECONDS)


func slide_home() -> void:
	slide_to(_home)
