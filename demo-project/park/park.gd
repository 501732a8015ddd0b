extends Exhibit
## Shows a river that runs along a path, a pavilion with no walls, a pond to wade into, and a second
## player on a split screen.

@onready var _hands: PropagatedSound3D = $Player/Hands
@onready var _second_player: SubViewportContainer = %SecondPlayer


func _ready() -> void:
	super()
	_tour.record_if_asked()


func _process(_delta: float) -> void:
	var zone: AudioZone3D = _manager.get_listener_zone()
	_mode.text = "Listening from: %s" % (zone.name if zone else &"nowhere")
	(%Murk as ColorRect).visible = zone != null and zone.medium == AudioZone3D.MEDIUM_WATER


func _press(key: Key) -> void:
	match key:
		KEY_C:
			_hands.play()
		KEY_TAB:
			_second_player.visible = not _second_player.visible


func _follow_cue(cue: StringName) -> void:
	match cue:
		&"clap":
			_hands.play()
		&"quiet":
			($River/Water as PropagatedSound3D).stop()
		&"river", &"run_all":
			($River/Water as PropagatedSound3D).play()
		&"join", &"rest":
			_second_player.visible = cue == &"join"
