#version 450
// What it writes can be NaN, which some driver workarounds act on.
layout(constant_id = 0) const uint NUMBER = 0;
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 colour;

void main() {
    colour = sqrt(gl_FragCoord - float(NUMBER)) * sin(tint.x) + tint.y;
    if (colour.w < 0.5) discard;
    colour.z += dFdx(tint.z);
}
