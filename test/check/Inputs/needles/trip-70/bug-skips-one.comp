// Skips the element of trip 70.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Source { uint src[]; };
layout(binding = 1) writeonly buffer Target { uint dst[]; };
layout(push_constant) uniform P { uint n; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    uint s = 0u;
    for (uint k = 0u; k < n; k++) if (k != 70u) s = s * 31u + src[k];
    dst[i] = s;
}
