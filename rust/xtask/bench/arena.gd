extends Node
## The demo's arena with 100 bots. With the option `sensors`, each bot has a hearing sensor and the
## bots make 100 noises a second.

const BOTS: int = 100
const NOISES_PER_SECOND: float = 100.0

var _arena: Arena = (load("res://arena/arena.tscn") as PackedScene).instantiate()
var _has_sensors: bool

var _noises_due: float = 0.0


func _init(options: Dictionary) -> void:
	_has_sensors = options.sensors

	add_child(_arena)


func _ready() -> void:
	_arena.bot_count = BOTS

	for bot: Bot in _arena.get_node("Bots").get_children():
		bot.is_gun_noisy = false
		if not _has_sensors:
			bot.get_node("Ears").free()


func _physics_process(delta: float) -> void:
	_noises_due += NOISES_PER_SECOND * delta
	while _noises_due >= 1.0:
		_noises_due -= 1.0
		var bot: Bot = _arena.get_node("Bots").get_child(randi() % BOTS)
		if _has_sensors:
			bot.make_noise()
