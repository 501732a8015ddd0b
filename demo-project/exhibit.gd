class_name Exhibit
extends Node3D
## The base class of the demo's walk-through scenes. Each has a player, a guided tour and labels.
## T starts or stops the tour, and M returns to the menu. B switches between speakers and
## headphones, and O sends a drone round the player's head.

var _drone: Drone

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
	elif key == KEY_B:
		_switch_headphones()
	elif key == KEY_O:
		_switch_drone()
	elif key == KEY_M:
		get_tree().change_scene_to_file("res://menu.tscn")


func _switch_headphones() -> void:
	var caption: Label = %Caption
	if _manager.output_mode == PropagationManagerNode.OUTPUT_MODE_SPEAKERS:
		_manager.output_mode = PropagationManagerNode.OUTPUT_MODE_HEADPHONES
		caption.text = "Mixing for headphones."
	else:
		_manager.output_mode = PropagationManagerNode.OUTPUT_MODE_SPEAKERS
		caption.text = "Mixing for speakers."


func _switch_drone() -> void:
	if is_instance_valid(_drone):
		_drone.queue_free()
	else:
		_drone = Drone.new()
		add_child(_drone)


## Override this to handle a scene's own keys.
func _press(_key: Key) -> void:
	pass


## Override this to act on the cues that the tour sends from its markers.
func _follow_cue(_cue: StringName) -> void:
	pass
