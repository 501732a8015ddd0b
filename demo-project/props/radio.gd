class_name Radio
extends Node3D
## A radio that the player can carry from room to room.

## The position of the carried radio, in the camera's space.
const IN_HAND: Vector3 = Vector3(0.36, -0.42, -0.7)
## The position of its sound while it is carried. The model can poke through a wall, so the sound
## is kept inside the player's collider, which cannot.
const SOUND_IN_HAND: Vector3 = Vector3(0.1, -0.2, -0.12)
const DOWN_TO_FLOOR: Vector3 = Vector3(0, -3, 0)

@export var player: Player

@onready var _shelf: Node = get_parent()
@onready var _home: Transform3D = transform
@onready var _sound: PropagatedSound3D = $Radio
@onready var _loudspeaker: Vector3 = _sound.position


func is_carried() -> bool:
	return get_parent() != _shelf


func pick_up() -> void:
	reparent(player.camera)
	transform = Transform3D(Basis.from_euler(Vector3(0, -0.5, 0)), IN_HAND)
	_sound.global_position = player.camera.to_global(SOUND_IN_HAND)


## Puts the radio on the surface below it, on the player's side of any wall that it pokes through.
func put_down() -> void:
	var eye: Vector3 = player.camera.global_position
	var hand: Vector3 = _first_hit(eye, global_position).move_toward(eye, 0.2)
	put_back()
	global_transform = Transform3D(player.global_basis, _first_hit(hand, hand + DOWN_TO_FLOOR))


func put_back() -> void:
	reparent(_shelf)
	transform = _home
	_sound.position = _loudspeaker


func _first_hit(from: Vector3, to: Vector3) -> Vector3:
	var ray: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.create(from, to, 1)
	ray.exclude = [player.get_rid()]
	return get_world_3d().direct_space_state.intersect_ray(ray).get("position", to)
