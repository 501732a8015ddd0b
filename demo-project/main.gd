extends Node3D
## Handles the demo's keys. With `-- --record FILE`, it takes the tour, logs it there and quits.

var _is_plain: bool = false

@onready var _player: Player = $Player
@onready var _tour: Tour = $Tour
@onready var _mode: Label = %Mode
@onready var _caption: Label = %Caption
@onready var _prompt: Label = %Prompt


func _ready() -> void:
	_tour.captioned.connect(_caption.set_text)
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	if arguments.size() == 2 and arguments[0] == "--record":
		_record(arguments[1])


func _process(_delta: float) -> void:
	var door: Door = null if _tour.is_running else _player.door_in_reach()
	_prompt.text = "" if door == null else ("E: shut" if door.is_open else "E: open")


func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo():
		return
	match (event as InputEventKey).physical_keycode:
		KEY_E when _player.door_in_reach():
			_player.door_in_reach().toggle()
		KEY_TAB:
			_set_plain(not _is_plain)
		KEY_T when _tour.is_running:
			_tour.is_running = false
		KEY_T:
			_tour.run()
		KEY_ESCAPE:
			Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


## Swaps the addon's sources for Godot's own players of the same sounds.
func _set_plain(is_plain: bool) -> void:
	_is_plain = is_plain
	_mode.text = "Plain Godot audio" if is_plain else "Audio Propagation"
	get_tree().set_group("beds", "playing", not is_plain)
	get_tree().set_group("plain_players", "playing", is_plain)


func _record(path: String) -> void:
	var tour_log: TourLog = TourLog.new()
	add_child(tour_log)
	_tour.captioned.connect(tour_log.add_caption)
	await _tour.run()
	tour_log.save(path)
	# Ends on silence, and lets the movie writer release the streams.
	get_tree().call_group("beds", "stop")
	await get_tree().create_timer(2.0).timeout
	get_tree().quit()
