# Draws lit balls of several materials, prints "drawn", waits for the end of standard input, and
# draws them again. Godot compiles specialised pipelines in the background, so a caller that wants
# the same pipelines from each launch ends the input once those are done.
extends Node3D

# Each material has one of these, and so a shader of its own.
const FEATURES := ["emission_enabled", "uv1_triplanar"]
const FRAMES := 3


func _ready() -> void:
	var camera := Camera3D.new()
	camera.position.z = 2
	add_child(camera)
	var sun := DirectionalLight3D.new()
	sun.shadow_enabled = true
	add_child(sun)
	for index in FEATURES.size():
		add_ball(FEATURES[index], index - 0.5)

	await draw_frames()
	print("drawn")
	OS.read_string_from_stdin(1024)
	await draw_frames()
	print(JSON.stringify(digest(get_viewport().get_texture().get_image())))
	get_tree().quit()


func add_ball(feature: String, x: float) -> void:
	var material := StandardMaterial3D.new()
	material.set(feature, true)
	var ball := MeshInstance3D.new()
	ball.mesh = SphereMesh.new()
	ball.material_override = material
	ball.position.x = x
	add_child(ball)


func draw_frames() -> void:
	for _frame in FRAMES:
		await RenderingServer.frame_post_draw


# The hash of the pixels, and how many differ from the background.
func digest(image: Image) -> Dictionary:
	var coloured := 0
	for y in image.get_height():
		for x in image.get_width():
			coloured += int(image.get_pixel(x, y) != image.get_pixel(0, 0))
	return {"pixels": image.get_data().hex_encode().sha256_text(), "coloured": coloured}
