// The instrumented copy of a loop that loads through an address has a valid address to fall back on,
// even in the last pass over the loop's body, which lavapipe makes with no invocation active.
// REQUIRES: pinned-deps
// RUN: spv-roundtrip --validation-layer --strict --require run,glsl_run %s
#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Row { uint x[]; };
layout(push_constant) uniform P { Row first; uint n; };
void main() { for (uint k = 0; k < n; k++) first.x[k] += 1; }
