#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint NUMBER = 0;
layout(set = 0, binding = 0) buffer Values { vec4 values[]; };
layout(set = 0, binding = 1) uniform sampler2D picture;

void main() {
    uint at = gl_GlobalInvocationID.x;
    values[at] = textureLod(picture, values[at].xy, 0.0) * float(NUMBER);
}
