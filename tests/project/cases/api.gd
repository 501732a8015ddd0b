extends "res://rig.gd"
## Lists the public API as Godot sees it, and loads a saved scene that uses all of it.

const ADDON = "res://addons/audio_propagation/"
const OVERRIDABLE = ["_contains_point", "_get_closest_surface_point", "_get_profile"]


func public_classes():
	var manifest = ConfigFile.new()
	manifest.load(ADDON + "audio_propagation.gdextension")
	return manifest.get_section_keys("icons")


func type_of(info):
	if info.type == TYPE_ARRAY and info.hint_string:
		return "Array[%s]" % info.hint_string.split(":")[-1]
	if info.type == TYPE_NIL:
		return "Variant" if info.usage & PROPERTY_USAGE_NIL_IS_VARIANT else "void"
	return info.class_name if info.class_name else type_string(info.type)


func signature(method):
	var arguments = method.args.map(func(it): return "%s: %s" % [it.name, type_of(it)])
	for index in range(-method.default_args.size(), 0):
		arguments[index] += " = " + var_to_str(method.default_args[index])
	return "%s(%s)" % [method.name, ", ".join(arguments)]


func properties_of(label):
	var all = ClassDB.class_get_property_list(label, true)
	return all.filter(func(it): return not it.type in [TYPE_NIL, TYPE_CALLABLE])


func is_stored(property):
	return property.usage & PROPERTY_USAGE_STORAGE != 0


func members_of(label):
	var lines = []
	var fresh = ClassDB.instantiate(label)
	for constant in ClassDB.class_get_integer_constant_list(label, true):
		lines.append("%s = %d" % [constant, ClassDB.class_get_integer_constant(label, constant)])
	for property in properties_of(label):
		var value = var_to_str(fresh.get(property.name)).replace("\n", "")
		var stored = " (saved)" if is_stored(property) else ""
		lines.append("%s: %s = %s%s" % [property.name, type_of(property), value, stored])
	for method in ClassDB.class_get_method_list(label, true):
		if not method.name.begins_with("_") or method.name in OVERRIDABLE:
			lines.append("%s -> %s" % [signature(method), type_of(method["return"])])
	for entry in ClassDB.class_get_signal_list(label, true):
		lines.append(signature(entry) + " (signal)")
	if fresh is Node:
		fresh.free()
	return lines


func list():
	var lines = []
	for label in public_classes():
		lines.append("%s extends %s" % [label, ClassDB.get_parent_class(label)])
		lines += members_of(label).map(func(member): return "%s.%s" % [label, member])
	for setting in ProjectSettings.get_property_list():
		if setting.name.begins_with("audio_propagation/"):
			var value = var_to_str(ProjectSettings.get_setting(setting.name))
			lines.append("setting %s: %s = %s" % [setting.name, type_of(setting), value])
	for folder in ["", "materials/", "reverbs/"]:
		for file in DirAccess.get_files_at(ADDON + folder):
			if file.get_extension() in ["gd", "tres", "tscn"]:
				lines.append("file " + ADDON + folder + file)
	lines += await keys()
	notes.lines = lines


## Lists the keys of the dictionaries that the addon returns to scripts.
func keys():
	row(2)
	var rain = bed(noise())
	var shot = sound(noise(), Vector3(0, 0, -2))
	var visualizer = add(SoundVisualizer3D.new())
	add(boxed(StaticBody3D.new(), Vector3(2, 3, 0.2)), Vector3(0.3, 0, -1))
	room(Vector3(0, 0, 50))
	await wait(0.5)
	var given = {
		"AmbientSource3D.get_arrivals": rain.get_arrivals()[0],
		"PropagatedSound3D.get_arrivals": shot.get_arrivals()[0],
		"PropagationManagerNode.get_stats": PropagationManager.get_stats(),
		"PropagationManagerNode.check_level": PropagationManager.check_level()[0],
		"SoundVisualizer3D.get_indicators": visualizer.get_indicators()[0],
	}
	var lines = []
	for method in given:
		for key in given[method]:
			lines.append("%s()[%s]: %s" % [method, key, type_string(typeof(given[method][key]))])
	for monitor in Performance.get_custom_monitor_names():
		lines.append("monitor " + monitor)
	return lines


## Checks that the scene gives each saved property a non-default value, and then saves it again.
func every_property():
	var scene = load("res://every-property.tscn").instantiate()
	var objects = []
	objects.assign(scene.find_children("*"))
	var unused = {}
	for label in public_classes():
		for property in properties_of(label).filter(is_stored):
			unused["%s.%s" % [label, property.name]] = true
	for object in objects:
		for property in properties_of(object.get_class()).filter(is_stored):
			var value = object.get(property.name)
			if value != ClassDB.class_get_property_default_value(object.get_class(), property.name):
				unused.erase("%s.%s" % [object.get_class(), property.name])
			if value is Resource:
				objects.append(value)
	expect(unused.keys(), [])
	var packed = PackedScene.new()
	packed.pack(scene)
	ResourceSaver.save(packed, "res://saved-again.tscn")
	# The scene has no walls to bake.
	scene.get_node("Baker").bake_on_ready = false
	add(scene)
	await wait(0.5)
	expect([stat("zones"), stat("portals"), stat("voices") > 0], [3, 1, true])
