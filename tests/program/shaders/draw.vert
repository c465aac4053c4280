#version 450
layout(constant_id = 0) const uint NUMBER = 0;
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 tint;

void main() {
    gl_Position = position * float(NUMBER);
    tint = position.wzyx;
}
