class_name Door
extends Node3D
## A hinged door. This script only animates the hinge. A PortalDoorFollower3D watches the movement
## and tells the doorway's AudioPortal3D how far open the door is.

const SWING_SECONDS: float = 1.6

@export var is_open: bool = false

var _swing: Tween

@onready var _hinge: Node3D = $Hinge
@onready var _follower: PortalDoorFollower3D = $Hinge/Follower


func _ready() -> void:
	_hinge.transform = _pose()


func toggle() -> void:
	is_open = not is_open
	if _swing:
		_swing.kill()
	_swing = create_tween().set_process_mode(Tween.TWEEN_PROCESS_PHYSICS)
	_swing.tween_property(_hinge, "transform", _pose(), SWING_SECONDS).set_trans(Tween.TRANS_SINE)


func _pose() -> Transform3D:
	return _follower.open_transform if is_open else _follower.closed_transform
