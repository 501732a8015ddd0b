extends Exhibit
## Shows the reverb of three different rooms and of the outdoors. No reverb is set by hand: the
## addon derives it from each zone's shape and material.

@onready var _hands: PropagatedSound3D = $Player/Hands
@onready var _echo: PropagatedSound3D = $ClapInTheHall
@onready var _room: Label = %Room


func _ready() -> void:
	super()
	_tour.record_if_asked()


func _process(_delta: float) -> void:
	var door: Door = _door_in_reach()
	_prompt.text = "" if door == null else "E: shut" if door.is_open else "E: open"
	var zone: AudioZone3D = _manager.get_listener_zone()
	var listener: Vector3 = _player.camera.global_position
	var own: PropagationResult = _manager.query(_hands.global_position, listener)
	var far: PropagationResult = _manager.query(_echo.global_position, listener)
	_room.text = (
		"%s rings for %.1f s\nFrom the hall: %.0f dB dry, %.0f dB in all"
		% [zone.name.capitalize() if zone else "", own.decay_time, far.gain_db, far.total_db]
	)


func _press(key: Key) -> void:
	match key:
		KEY_C:
			_hands.play()
		KEY_H:
			_echo.play()
		KEY_E when _door_in_reach():
			_door_in_reach().toggle()
		KEY_TAB:
			_hands.allow_reverb_send = not _hands.allow_reverb_send
			_echo.allow_reverb_send = _hands.allow_reverb_send
			_mode.text = "Reverb on" if _hands.allow_reverb_send else "Reverb off"


func _door_in_reach() -> Door:
	return null if _tour.is_running else _player.in_reach(get_tree().get_nodes_in_group("doors"))


func _follow_cue(cue: StringName) -> void:
	match cue:
		&"clap":
			_hands.play()
		&"clap_in_the_hall":
			_echo.play()
