extends Exhibit
## Shows echoes from cliffs, and how level falls along a tunnel. The cliffs are plain colliders,
## and the tunnel is one zone.

@onready var _hands: PropagatedSound3D = $Player/Hands
@onready var _hum: PropagatedSound3D = $Pump/Hum
@onready var _level: Label = %Level
@onready var _reflecting_voices: int = _manager.max_reflecting_voices


func _ready() -> void:
	super()
	_tour.record_if_asked()


func _exit_tree() -> void:
	_manager.max_reflecting_voices = _reflecting_voices


func _process(_delta: float) -> void:
	var listener: Vector3 = _player.camera.global_position
	var pump: PropagationResult = _manager.query(_hum.global_position, listener)
	_level.text = "The pump: %.0f m away, %.0f dB" % [pump.distance, pump.total_db]


func _press(key: Key) -> void:
	match key:
		KEY_C:
			_hands.play()
		KEY_TAB:
			_reflect(_manager.max_reflecting_voices == 0)


func _follow_cue(cue: StringName) -> void:
	match cue:
		&"clap", &"clap_without":
			_reflect(cue == &"clap")
			_hands.play()
		&"rest":
			_hum.stop()
		&"start_pump", &"run_all":
			_reflect(true)
			_hum.play()


func _reflect(is_on: bool) -> void:
	_manager.max_reflecting_voices = _reflecting_voices if is_on else 0
	_mode.text = "Reflections on" if is_on else "Reflections off"
