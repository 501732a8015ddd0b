extends Exhibit
## Shows occlusion in a level with no zones or portals. The addon uses only the colliders and the
## navigation mesh to find how sound gets round obstacles.

@onready var _crate: Crate = $Crate


func _ready() -> void:
	super()
	_manager.debug_layers = PropagationManagerNode.DEBUG_LAYER_RAYS
	_tour.record_if_asked()


func _exit_tree() -> void:
	_manager.debug_draw = false
	_manager.direct_line_of_sight = true


func _process(_delta: float) -> void:
	var is_in_reach: bool = not _tour.is_running and _player.in_reach([_crate]) != null
	_prompt.text = "E: let go" if _crate.hauler else "E: haul" if is_in_reach else ""


func _press(key: Key) -> void:
	match key:
		KEY_E:
			_crate.hauler = _player if _crate.hauler == null and _prompt.text else null
		KEY_R:
			_manager.debug_draw = not _manager.debug_draw
		KEY_TAB:
			_manager.direct_line_of_sight = not _manager.direct_line_of_sight
			_mode.text = "Occlusion on" if _manager.direct_line_of_sight else "Occlusion off"


func _follow_cue(cue: StringName) -> void:
	match cue:
		&"rest", &"clear_the_way":
			_crate.hauler = null
			_crate.slide_home()
		&"block_the_way":
			_crate.slide_to(($CrateInTheWay as Node3D).position)
