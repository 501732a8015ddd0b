class_name Props
extends Node3D
## Switches the house's point sounds on and off, so that the tour can show them one at a time.
## Each of the tour's cues calls the method of the same name.

@onready var radio: Radio = $Radio
@onready var guard: Guard = $Guard
@onready var _music: PropagatedSound3D = $Radio/Radio
@onready var _machine: PropagatedSound3D = $Dehumidifier/Dehumidifier


## Starts every prop, for when the player explores without the tour.
func run_all() -> void:
	_machine.play()
	_music.play()
	guard.set_physics_process(true)


func rest() -> void:
	_machine.stop()
	_music.stop()
	radio.put_back()
	guard.set_physics_process(false)


func run_machine() -> void:
	_machine.play()


func carry_radio() -> void:
	_machine.stop()
	_music.play()
	radio.pick_up()


func leave_radio() -> void:
	radio.put_down()


func start_guard() -> void:
	_music.stop()
	guard.start_beat()


func throw_can() -> void:
	radio.player.throw_can()
