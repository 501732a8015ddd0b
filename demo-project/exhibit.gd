class_name Exhibit
extends Node3D
## The base class of the demo's walk-through scenes. Each has a player, a guided tour and labels.
## T starts or stops the tour, and M returns to the menu.

@onready var _player: Player = $Player
@onready var _tour: Tour = $Tour
@onready var _manager: PropagationManagerNode = PropagationManager
@onready var _mode: Label = %Mode
@onready var _prompt: Label = %Prompt


func _ready() -> void:
	_tour.captioned.connect((%Caption as Label).set_text)
	_tour.cued.connect(_follow_cue)


func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo():
		return
	var key: Key = (event as InputEventKey).physical_keycode
	_press(key)
	if key == KEY_T:
		_tour.toggle()
	elif key == KEY_M:
		get_tree().change_scene_to_file("res://menu.tscn")


## Override this to handle a scene's own keys.
func _press(_key: Key) -> void:
	pass


## Override this to act on the cues that the tour sends from its markers.
func _follow_cue(_cue: StringName) -> void:
	pass
