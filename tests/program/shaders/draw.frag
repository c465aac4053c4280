#version 450
layout(constant_id = 0) const uint NUMBER = 0;
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 colour;

void main() {
    colour = tint / float(NUMBER + 1u);
}
