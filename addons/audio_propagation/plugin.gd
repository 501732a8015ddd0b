@tool
extends EditorPlugin
## Adds and removes the PropagationManager autoload. The nodes come from the extension library.

const AUTOLOAD: String = "PropagationManager"
const SCENE: String = "res://addons/audio_propagation/propagation_manager.tscn"


func _enable_plugin() -> void:
	if not ProjectSettings.has_setting("autoload/" + AUTOLOAD):
		add_autoload_singleton(AUTOLOAD, SCENE)


func _disable_plugin() -> void:
	if ProjectSettings.has_setting("autoload/" + AUTOLOAD):
		remove_autoload_singleton(AUTOLOAD)
