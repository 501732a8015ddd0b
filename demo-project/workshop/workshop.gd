extends Exhibit
## Stands for a game that was made without the addon. It has only Godot's own nodes, and Tab
## switches `adopt_players` on and off.


func _ready() -> void:
	super()
	_adopt(true)
	_tour.record_if_asked()


func _exit_tree() -> void:
	_manager.adopt_players = false


func _press(key: Key) -> void:
	if key == KEY_TAB:
		_adopt(not _manager.adopt_players)


func _follow_cue(cue: StringName) -> void:
	var blows: Timer = $Hammer/Blows
	match cue:
		&"godot_alone", &"adopt":
			_adopt(cue == &"adopt")
		&"rest":
			blows.stop()
		&"start_machine":
			($Machine/Hum as AudioStreamPlayer3D).play()
		&"start_hammer":
			($Machine/Hum as AudioStreamPlayer3D).stop()
			blows.start()
		&"run_all":
			($Machine/Hum as AudioStreamPlayer3D).play()
			blows.start()


func _adopt(is_on: bool) -> void:
	_manager.adopt_players = is_on
	_mode.text = "Audio Propagation on" if is_on else "Godot alone"
