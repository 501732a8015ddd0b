class_name Arena
extends Node3D
## A crowd of noisy bots, with a panel for changing the addon's settings while they run.

enum Reverb { FROM_SHAPE, MEASURED, CAVERNOUS }

const BOT: PackedScene = preload("res://arena/bot.tscn")
const CAVERNOUS: GDScript = preload("res://arena/cavernous.gd")
## The manager settings that this scene changes. The manager is an autoload and outlives the scene,
## so these are restored on exit.
const SHARED: Array[StringName] = [
	&"speed_of_sound",
	&"air_absorption",
	&"direct_line_of_sight",
	&"use_room_centers",
	&"reverb_formula",
	&"debug_draw",
	&"debug_layers",
]

var bot_count: int = 16:
	set = _set_bot_count
var falloff_model: int = PropagatedSound3D.ATTENUATION_INVERSE_DISTANCE:
	set = _set_falloff_model
var reverb: Reverb = Reverb.FROM_SHAPE:
	set = _set_reverb
var is_muted: bool = false:
	set = _set_muted

var _before: Dictionary[StringName, Variant] = {}
## Goes on the Master bus, because many bots sounding at once would clip.
var _limiter: AudioEffectHardLimiter = AudioEffectHardLimiter.new()

@onready var _manager: PropagationManagerNode = PropagationManager
@onready var _grounds: Grounds = $Grounds
@onready var _baker: AudioZoneBaker3D = $Baker
@onready var _bots: Node3D = $Bots
@onready var _visualizer: SoundVisualizer3D = $Visualizer
@onready var _panel: SettingsPanel = %Settings
@onready var _legend: HBoxContainer = %Legend
@onready var _status: Label = %Status


func _ready() -> void:
	for setting: StringName in SHARED:
		_before[setting] = _manager.get(setting)
	AudioServer.add_bus_effect(0, _limiter, 0)
	_manager.debug_layers = (
		PropagationManagerNode.DEBUG_LAYER_ROUTES | PropagationManagerNode.DEBUG_LAYER_VOICES
	)
	# The halls have no zones or portals until the baker finds them from the colliders.
	_baker.bake()
	_set_bot_count(bot_count)
	_fill_panel()
	_fill_legend()


func _exit_tree() -> void:
	for setting: StringName in _before:
		_manager.set(setting, _before[setting])
	AudioServer.remove_bus_effect(0, 0)
	is_muted = false


func _process(_delta: float) -> void:
	var stats: Dictionary = _manager.get_stats()
	var solve: float = Performance.get_custom_monitor("Audio Propagation/Solve Time (ms)")
	_status.text = "%d sounds on %d voices, %.1f ms a tick" % [stats.sounds, stats.voices, solve]


func _unhandled_key_input(event: InputEvent) -> void:
	if not event.is_pressed() or event.is_echo():
		return
	match (event as InputEventKey).physical_keycode:
		KEY_TAB:
			var readout: Control = $Hud/Readout
			readout.visible = not readout.visible
		KEY_M:
			get_tree().change_scene_to_file("res://menu.tscn")


func _fill_panel() -> void:
	_panel.add_slider("Bots: %d", self, &"bot_count", Vector3(0, 100, 1))
	_panel.add_slider("Speed of sound: %d m/s", _manager, &"speed_of_sound", Vector3(20, 700, 1))
	_panel.add_slider("Air absorption: %.1f", _manager, &"air_absorption", Vector3(0, 30, 0.5))
	_panel.add_switch("Direct line of sight", _manager, &"direct_line_of_sight")
	_panel.add_choice("Falloff", self, &"falloff_model", ["Inverse", "Square", "Log", "Disabled"])
	_panel.add_switch("Use room centres", _manager, &"use_room_centers")
	_panel.add_switch("Show boxes and centres", _baker, &"show_zones")
	_panel.add_switch("Show routes and voices", _manager, &"debug_draw")
	_panel.add_choice("Reverb formula", self, &"reverb", ["From shape", "Measured", "Cavernous"])
	_panel.add_switch("Visualiser", _visualizer, &"visible")
	_panel.add_slider("Its rays: %d", _visualizer, &"ray_count", Vector3(0, 256, 8))
	_panel.add_slider("Its opacity: %.2f", _visualizer, &"opacity", Vector3(0, 1, 0.05))
	_panel.add_switch("Mute", self, &"is_muted")


func _fill_legend() -> void:
	for category: String in _visualizer.categories:
		var icon: TextureRect = TextureRect.new()
		icon.texture = _visualizer.get_category_icon(category)
		icon.modulate = _visualizer.get_category_color(category)
		icon.expand_mode = TextureRect.EXPAND_FIT_WIDTH
		var label: Label = Label.new()
		label.text = category + "   "
		_legend.add_child(icon)
		_legend.add_child(label)


func _set_bot_count(count: int) -> void:
	bot_count = count
	while _bots.get_child_count() > count:
		_bots.get_child(-1).free()
	while _bots.get_child_count() < count:
		var bot: Bot = BOT.instantiate()
		bot.grounds = _grounds
		_bots.add_child(bot)
	_set_falloff_model(falloff_model)


func _set_falloff_model(model: int) -> void:
	falloff_model = model
	get_tree().set_group("sounds", "attenuation_model", model)


func _set_reverb(choice: Reverb) -> void:
	reverb = choice
	_manager.reverb_formula = CAVERNOUS.new() if choice == Reverb.CAVERNOUS else null
	for zone: AudioZone3D in _baker.find_children("*", "AudioZone3D", false, false):
		zone.reverb_mode = (
			AudioZone3D.REVERB_MODE_FROM_SHAPE
			if choice == Reverb.FROM_SHAPE
			else AudioZone3D.REVERB_MODE_MEASURED
		)


func _set_muted(is_on: bool) -> void:
	is_muted = is_on
	AudioServer.set_bus_mute(0, is_on)
