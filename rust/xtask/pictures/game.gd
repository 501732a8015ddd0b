extends SceneTree
## Takes a screenshot of the game. The command line gives its name and the file to save it in.


func _initialize() -> void:
	_take.call_deferred(OS.get_cmdline_user_args()[0], OS.get_cmdline_user_args()[1])


func _take(picture: String, path: String) -> void:
	RenderingServer.render_loop_enabled = false
	var image: Image = await call(picture)
	image.save_jpg(path, 0.88)
	quit()


func baking() -> Image:
	await _open("res://dungeon/dungeon.tscn")
	var baker: AudioZoneBaker3D = current_scene.get_node("Baker")
	baker.bake()
	(current_scene.get_node("Hud") as CanvasLayer).hide()
	(current_scene.get_node("Masonry").get_child(1) as Node3D).hide()
	var camera: Camera3D = Camera3D.new()
	current_scene.add_child(camera)
	camera.add_child(DirectionalLight3D.new())
	camera.fov = 36
	camera.look_at_from_position(Vector3(23, 78, 58), Vector3(23, 0, 24.5))
	camera.make_current()
	var sheet: Image = Image.create_empty(1440, 720, false, Image.FORMAT_RGB8)
	for side: int in 2:
		baker.show_zones = side == 1
		await _wait(3)
		sheet.blit_rect(_screen(), Rect2i(280, 0, 720, 720), Vector2i(720 * side, 0))
	return sheet


func visualizer() -> Image:
	seed(4)
	await _open("res://arena/arena.tscn")
	(current_scene.get_node("Hud/Readout") as Control).hide()
	current_scene.set("bot_count", 24)
	current_scene.get_node("Visualizer").set("ray_count", 128)
	await _wait(420)
	return _screen()


func debug_draw() -> Image:
	seed(2)
	await _open("res://arena/arena.tscn")
	root.get_node("PropagationManager").set("debug_draw", true)
	root.get_node("PropagationManager").set("debug_layers", 15)
	(current_scene.get_node("Hud") as CanvasLayer).hide()
	(current_scene.get_node("Visualizer") as Node3D).hide()
	await _wait(300)
	return _screen()


func _open(scene: String) -> void:
	change_scene_to_file(scene)
	await _wait(3)


func _wait(frames: int) -> void:
	for _frame: int in frames:
		await process_frame


func _screen() -> Image:
	RenderingServer.force_draw()
	var image: Image = root.get_texture().get_image()
	image.convert(Image.FORMAT_RGB8)
	return image
