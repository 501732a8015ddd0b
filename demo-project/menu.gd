extends Control
## The main menu, with a button for each of the demo's scenes.

## Each scene's file, title and summary.
const SCENES: Array[Array] = [
	["main", "The house", "Rain at the windows, doors that muffle, and a guard who hears."],
	["workshop/workshop", "The workshop", "Only Godot's own nodes, with the addon on and off."],
	["yard/yard", "The yard", "Pillars, a wall and a crate, with no zones at all."],
	["manor/manor", "The manor", "Rooms that ring, each in its own way."],
	[
		"canyon/canyon",
		"The canyon",
		"Cliffs that echo, and a tunnel that tells how far a sound is."
	],
	["park/park", "The park", "A river, a pavilion with no walls, a pond, and split screen."],
	["dungeon/dungeon", "The dungeon", "Generated and baked as it runs, with a wall to break."],
	["arena/arena", "The arena", "Up to 100 bots, live settings, and sound that can be seen."],
]

@onready var _list: VBoxContainer = %List


func _ready() -> void:
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	for scene: Array in SCENES:
		var button: Button = Button.new()
		button.text = "%s\n%s" % [scene[1], scene[2]]
		button.custom_minimum_size = Vector2(620, 56)
		button.pressed.connect(get_tree().change_scene_to_file.bind("res://%s.tscn" % scene[0]))
		_list.add_child(button)
	(_list.get_child(-SCENES.size()) as Button).grab_focus()
