// The threshold of a computed value is one ULP higher.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Source { vec2 src[]; };
layout(binding = 1) writeonly buffer Target { uint dst[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    vec2 p = src[i];
    precise float r = p.x * p.x + p.y * p.y;
    dst[i] = r > 0.73000008 ? 1u : 0u;
}
