// Planks, bricks and panels, laid in world space so that a wall can be resized freely.
shader_type spatial;

uniform vec3 color : source_color;
uniform vec2 size = vec2(2.0, 0.15);
uniform float joint = 0.006;
uniform float joint_shade = 0.45;
uniform float variation = 0.2;
uniform float roughness = 0.8;

varying vec3 world_position;
varying vec3 world_normal;

float hash(vec2 cell) {
	return fract(sin(dot(cell, vec2(41.3, 289.1))) * 4375.85);
}

void vertex() {
	world_position = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	world_normal = abs(mat3(MODEL_MATRIX) * NORMAL);
}

void fragment() {
	vec2 on_wall = world_normal.x > 0.5 ? world_position.zy : world_position.xy;
	vec2 at = (world_normal.y > 0.5 ? world_position.zx : on_wall) / size;
	vec2 blur = fwidth(at) * size;
	at.x += floor(at.y) * 0.43;
	vec2 to_edge = (0.5 - abs(fract(at) - 0.5)) * size;
	vec2 face = smoothstep(joint - blur, joint + blur, to_edge);
	float tint = 1.0 + variation * (hash(floor(at)) - 0.5);
	ALBEDO = color * tint * mix(joint_shade, 1.0, face.x * face.y);
	ROUGHNESS = roughness;
}
