#version 450
// About the size and compile time of a game's larger shaders.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint NUMBER = 0;
layout(set = 0, binding = 0) buffer Values { vec4 values[]; };

// The program overwrites this word in the SPIR-V to get distinct modules.
const uint MARK = 0x5eed5eedu;

#define STEP(k) \
    a = sin(a * b.yzwx + float(k)) + values[(at + uint(k) * NUMBER) & 1023u]; \
    if (a.x > b.y) { b = sqrt(abs(b - a)) * exp2(a.wzyx); } else { at ^= floatBitsToUint(b.z); }
#define FOUR(k) STEP(k) STEP(k + 1) STEP(k + 2) STEP(k + 3)
#define SIXTEEN(k) FOUR(k) FOUR(k + 4) FOUR(k + 8) FOUR(k + 12)

void main() {
    uint at = gl_GlobalInvocationID.x ^ MARK;
    vec4 a = values[at & 1023u], b = vec4(NUMBER);
    SIXTEEN(1) SIXTEEN(17) FOUR(33) FOUR(37)
    values[gl_GlobalInvocationID.x] = a + b;
}
