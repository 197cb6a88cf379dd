// Divides by a 32-bit reciprocal that needs 33 bits.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Source { uint src[]; };
layout(binding = 1) writeonly buffer Target { uint dst[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    uint hi, lo;
    umulExtended(src[i], 2251793059u, hi, lo);
    dst[i] = hi >> 19;
}
