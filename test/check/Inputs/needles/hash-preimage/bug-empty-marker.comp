// Confuses one hash value with the marker of an empty slot.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Source { uint src[]; };
layout(binding = 1) writeonly buffer Target { uint dst[]; };
uint mix32(uint h) { h ^= h >> 16; h *= 0x85EBCA6Bu; h ^= h >> 13; h *= 0xC2B2AE35u; return h ^ (h >> 16); }
void main() {
    uint i = gl_GlobalInvocationID.x;
    uint h = mix32(src[i]);
    dst[i] = h == 0xFFFFFFFFu ? 0u : h;
}
