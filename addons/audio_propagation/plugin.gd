@tool
extends EditorPlugin
## Adds and removes the PropagationManager autoload. The nodes come from the extension library.

const AUTOLOAD: String = "PropagationManager"
const SCENE: String = "res://addons/audio_propagation/propagation_manager.tscn"
const ADOPT_PLAYERS: String = "audio_propagation/adopt_players"
## Godot does not save a setting that is at its default, so this tells a project that has turned
## Adopt Players off from one that is new to the addon.
const HAS_BEEN_ENABLED: String = "audio_propagation/has_been_enabled"


func _enter_tree() -> void:
	if ProjectSettings.has_setting(HAS_BEEN_ENABLED):
		ProjectSettings.set_as_internal(HAS_BEEN_ENABLED, true)


func _enable_plugin() -> void:
	if not ProjectSettings.has_setting("autoload/" + AUTOLOAD):
		if not ProjectSettings.has_setting(HAS_BEEN_ENABLED):
			_adopt_players()
		add_autoload_singleton(AUTOLOAD, SCENE)
	_mark_as_enabled()


func _disable_plugin() -> void:
	if ProjectSettings.has_setting("autoload/" + AUTOLOAD):
		remove_autoload_singleton(AUTOLOAD)
	_mark_as_enabled()


func _adopt_players() -> void:
	ProjectSettings.set_setting(ADOPT_PLAYERS, true)
	var message: String = (
		"Audio Propagation now propagates this project's AudioStreamPlayer3D nodes. "
		+ "To stop that, turn off Audio Propagation > Adopt Players in Project Settings."
	)
	print(message)
	EditorInterface.get_editor_toaster().push_toast(message)


func _mark_as_enabled() -> void:
	ProjectSettings.set_setting(HAS_BEEN_ENABLED, true)
	ProjectSettings.set_as_internal(HAS_BEEN_ENABLED, true)
	ProjectSettings.save()
