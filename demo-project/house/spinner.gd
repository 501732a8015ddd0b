extends Node3D
## Turns a flywheel about its own axle.

@export var turns_per_second: float = 1.0


func _process(delta: float) -> void:
	rotate_object_local(Vector3.UP, TAU * turns_per_second * delta)
