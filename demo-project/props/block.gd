class_name Block
extends RefCounted
## Makes the visible, solid boxes that the generated levels are built from.


static func of(size: Vector3, material: Material) -> StaticBody3D:
	var box: BoxShape3D = BoxShape3D.new()
	box.size = size
	var collider: CollisionShape3D = CollisionShape3D.new()
	collider.shape = box
	var mesh: BoxMesh = BoxMesh.new()
	mesh.size = size
	mesh.material = material
	var look: MeshInstance3D = MeshInstance3D.new()
	look.mesh = mesh
	var body: StaticBody3D = StaticBody3D.new()
	body.add_child(collider)
	body.add_child(look)
	return body
