#version 460
#extension GL_EXT_ray_tracing : require
layout(constant_id = 0) const uint NUMBER = 0;
layout(location = 0) rayPayloadInEXT vec4 light;

void main() {
    light = vec4(NUMBER);
}
