class_name SettingsPanel
extends GridContainer
## A panel of labelled controls. Each control edits one property of an object.

const CONTROL_WIDTH: float = 150.0


func add_switch(title: String, object: Object, property: StringName) -> void:
	var switch: CheckButton = CheckButton.new()
	switch.button_pressed = object.get(property)
	switch.toggled.connect(func(is_on: bool) -> void: object.set(property, is_on))
	_add_row(title, switch)


## `title` is a format string for the value. `span` holds the minimum, the maximum and the step.
func add_slider(title: String, object: Object, property: StringName, span: Vector3) -> void:
	var slider: HSlider = HSlider.new()
	slider.min_value = span.x
	slider.max_value = span.y
	slider.step = span.z
	slider.value = object.get(property)
	var label: Label = _add_row(title % slider.value, slider)
	slider.value_changed.connect(
		func(value: float) -> void:
			object.set(property, value)
			label.text = title % value
	)


func add_choice(title: String, object: Object, property: StringName, names: Array[String]) -> void:
	var choice: OptionButton = OptionButton.new()
	for option: String in names:
		choice.add_item(option)
	choice.selected = object.get(property)
	choice.item_selected.connect(func(index: int) -> void: object.set(property, index))
	_add_row(title, choice)


func _add_row(title: String, control: Control) -> Label:
	var label: Label = Label.new()
	label.text = title
	label.custom_minimum_size.x = 180
	control.custom_minimum_size.x = CONTROL_WIDTH
	control.size_flags_vertical = Control.SIZE_SHRINK_CENTER
	# A control with focus would take the arrow keys, which turn the player.
	control.focus_mode = Control.FOCUS_NONE
	add_child(label)
	add_child(control)
	return label
