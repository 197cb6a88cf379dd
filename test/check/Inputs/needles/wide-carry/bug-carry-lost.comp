// Loses the carry when the middle words sum to all ones and a carry comes in.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Source { uvec4 src[]; };
layout(binding = 1) writeonly buffer Target { uint dst[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    uvec4 v = src[i] * 0x01000193u + 7u;
    uint t = v.z + v.w;
    dst[i] = t < v.z ? 1u : 0u;
}
