extends Exhibit
## The house scene. E uses a door or the radio, Q throws a can, and Tab switches between the addon
## and plain Godot audio.

var _is_plain: bool = false

@onready var _props: Props = $Props


func _ready() -> void:
	super()
	_props.run_all()
	_tour.record_if_asked(_props.guard)


func _exit_tree() -> void:
	_manager.enabled = true


func _process(_delta: float) -> void:
	var thing: Node3D = _thing_to_use()
	if thing is Door:
		_prompt.text = "E: shut" if (thing as Door).is_open else "E: open"
	elif thing is Radio:
		_prompt.text = "E: put down" if _props.radio.is_carried() else "E: pick up"
	else:
		_prompt.text = ""


func _press(key: Key) -> void:
	match key:
		KEY_E:
			_use(_thing_to_use())
		KEY_Q:
			_player.throw_can()
		KEY_TAB:
			_set_plain(not _is_plain)


func _follow_cue(cue: StringName) -> void:
	_props.call(cue)


## Returns what the E key would act on. A door in reach takes priority over putting the radio down,
## so that the player can open doors while carrying it.
func _thing_to_use() -> Node3D:
	if _tour.is_running:
		return null
	var things: Array[Node] = get_tree().get_nodes_in_group("doors")
	if not _props.radio.is_carried():
		things.append(_props.radio)
	var thing: Node3D = _player.in_reach(things)
	return _props.radio if thing == null and _props.radio.is_carried() else thing


func _use(thing: Node3D) -> void:
	if thing is Door:
		(thing as Door).toggle()
	elif thing is Radio and _props.radio.is_carried():
		_props.radio.put_down()
	elif thing is Radio:
		_props.radio.pick_up()


## Switches to plain Godot audio, for comparison. Godot's own players replace the ambient sources,
## and the manager is disabled so that point sounds ignore the walls.
func _set_plain(is_plain: bool) -> void:
	_is_plain = is_plain
	_mode.text = "Plain Godot audio" if is_plain else "Audio Propagation"
	_manager.enabled = not is_plain
	get_tree().set_group("beds", "playing", not is_plain)
	get_tree().set_group("plain_players", "playing", is_plain)
