// Treats one value as a sentinel.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Source { uint src[]; };
layout(binding = 1) writeonly buffer Target { uint dst[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    dst[i] = src[i] == 0x9E3779B9u ? 0u : src[i] * 3u + 1u;
}
