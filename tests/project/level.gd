extends Node3D
## Builds levels as a user's script would.

const ROOM = Vector3(6, 3, 6)
const DOORWAY = Vector3(1, 2, 1)

## The value of allow_reverb_send for the sounds that sound() makes from now on.
var has_reverb = false


func add(node, at = Vector3.ZERO, parent = self):
	node.position = at
	parent.add_child(node)
	return node


func shaped(area, shape):
	var child = CollisionShape3D.new()
	child.shape = shape
	area.add_child(child)
	return area


func boxed(area, size):
	var box = BoxShape3D.new()
	box.size = size
	return shaped(area, box)


func room(at, size = ROOM):
	return add(boxed(AudioZone3D.new(), size), at)


func absorbing(share):
	var material = PropagationMaterial.new()
	material.absorption_low = share
	material.absorption_high = share
	return material


func lined(at, size, share):
	var zone = room(at, size)
	zone.acoustic_material = absorbing(share)
	return zone


func outdoors():
	var zone = AudioZone3D.new()
	zone.outdoors = true
	return add(zone)


## Adds a portal that faces along the X axis.
func portal(at, size = DOORWAY):
	var node = boxed(AudioPortal3D.new(), size)
	node.rotation_degrees.y = 90
	return add(node, at)


func door(in_portal, progress):
	var source = PortalDoorSource.new()
	source.open_progress = progress
	in_portal.add_child(source)
	in_portal.door_source = source
	return source


func bed(stream, at = Vector3(0, 100, 0)):
	var source = AmbientSource3D.new()
	source.stream = stream
	return add(source, at)


## Adds the outdoors, and a row of rooms along X. Returns the portal on each room's -X side.
func row(count):
	outdoors()
	var portals = []
	for index in count:
		room(Vector3(6 * index, 0, 0)).name = "Room%d" % index
		portals.append(portal(Vector3(6 * index - 3, 0, 0)))
	return portals


## Eight seconds of pink noise.
func noise():
	return AudioStreamWAV.load_from_file("res://pink.wav")


## A mono WAV stream of 48,000 samples. `sample_at` takes an index and returns a 16-bit value.
func synthesized(mix_rate, sample_at):
	var stream = AudioStreamWAV.new()
	stream.format = AudioStreamWAV.FORMAT_16_BITS
	stream.mix_rate = mix_rate
	var data = PackedByteArray()
	data.resize(2 * 48000)
	for index in 48000:
		data.encode_s16(2 * index, roundi(sample_at.call(index)))
	stream.data = data
	return stream


## A stream of 10 ms that holds one click.
func impulse():
	var stream = AudioStreamWAV.new()
	stream.format = AudioStreamWAV.FORMAT_16_BITS
	stream.mix_rate = 48000
	var data = PackedByteArray()
	data.resize(960)
	for index in 4:
		data.encode_s16(200 + 2 * index, 32000)
	stream.data = data
	return stream


## One second of sines, each with a peak of 0.1.
func tones(frequencies):
	var sample_at = func(index):
		var sample = 0.0
		for hertz in frequencies:
			sample += 0.1 * sin(TAU * hertz * index / 48000.0)
		return sample * 32767
	return synthesized(48000, sample_at)


## A copy of a WAV stream that loops.
func looped(stream):
	var copy = stream.duplicate()
	copy.loop_mode = AudioStreamWAV.LOOP_FORWARD
	return copy


## Adds a point sound that autoplays with a unit_size of 1. `settings` overrides any property.
func sound(stream, at, settings = {}):
	var node = PropagatedSound3D.new()
	node.stream = stream
	node.unit_size = 1
	node.autoplay = true
	node.allow_reverb_send = has_reverb
	for key in settings:
		node.set(key, settings[key])
	return add(node, at)
