extends "res://bench/level.gd"
## Two rows of houses with four open windows each. The listener is in the middle one, whose door
## swings. Another house has a bed, and sixteen have a sound.
##
## Options: `windows` (how many in all), and `outside` (the listener walks down the street).

const HOUSE: Vector3 = Vector3(8, 3, 8)
const PLOT: Vector3 = Vector3(12, 0, 20)
const WINDOWS_PER_HOUSE: int = 4
const SOUNDS: int = 16

var _door: Node3D
var _listener: Camera3D
var _seconds: float = 0.0


func _init(options: Dictionary) -> void:
	super(options)
	var houses: int = floori(options.windows / WINDOWS_PER_HOUSE)
	var home: int = floori(houses / 2.0)
	_listener = _camera(_middle(home).lerp(_middle(home + 1), 0.5 if _is("outside") else 0.0))
	_bed(_noise, _middle(home + 3))
	for index: int in SOUNDS:
		_sound(_noise, _middle(randi() % houses) + Vector3.RIGHT)
	if _is("plain"):
		return
	var outdoors: AudioZone3D = AudioZone3D.new()
	outdoors.outdoors = true
	add_child(outdoors)
	for house: int in houses:
		_box(self, AudioZone3D.new(), _middle(house), HOUSE)
		for wall: int in WINDOWS_PER_HOUSE:
			var window: AudioPortal3D = AudioPortal3D.new()
			window.rotation.y = wall * PI / 2
			_box(
				self, window, _middle(house) + window.basis.z * HOUSE.z / 2, Vector3(1.2, 1.2, 0.6)
			)
			if house == home and wall == 0:
				_fit_door(window)


func _physics_process(delta: float) -> void:
	_seconds += delta
	if _is("outside"):
		_listener.position.x += 1.5 * delta
	if _door:
		_door.rotation.y = PI / 4 * (1 + cos(PI * _seconds))


## A shot is fired in the house at the end.
func _on_far_shot() -> void:
	_sound(_shot, _middle(0))


func _fit_door(portal: AudioPortal3D) -> void:
	var follower: PortalDoorFollower3D = PortalDoorFollower3D.new()
	follower.open_transform = Transform3D.IDENTITY.rotated(Vector3.UP, PI / 2)
	_door = Node3D.new()
	_door.add_child(follower)
	add_child(_door)
	portal.door_source = follower


func _middle(house: int) -> Vector3:
	return Vector3(floori(house / 2.0), 0, house % 2) * PLOT
