#version 450
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint NUMBER = 0;
layout(set = 0, binding = 0) buffer Values { uint values[]; };

// The program overwrites this word in the SPIR-V to get distinct modules.
const uint MARK = 0x5eed5eedu;

void main() {
    values[gl_GlobalInvocationID.x] = (values[gl_GlobalInvocationID.x] ^ MARK) * NUMBER;
}
