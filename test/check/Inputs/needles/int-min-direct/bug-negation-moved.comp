// Folds -x / 4 to x / -4, which is wrong at INT_MIN.
#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Source { int src[]; };
layout(binding = 1) writeonly buffer Target { int dst[]; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    dst[i] = src[i] / -4;
}
