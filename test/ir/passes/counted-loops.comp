// Which loops become scf.for, and that they keep their trips: also none, at the ends of the counter's
// range, and when they are unrolled.
// REQUIRES: pinned-deps
// RUN: spv-roundtrip import %s | spv-roundtrip-opt --spvx-lift-to-scf | FileCheck %s
// RUN: %agrees --no-glsl --via scf %s
// RUN: %agrees --no-glsl --scf-passes 'inline,canonicalize,spvx-unroll{factor=4},cse' %s
#version 450
layout(constant_id = 0) const uint GROUP = 4;
layout(local_size_x = 16, local_size_y = 16) in;
layout(push_constant) uniform Settings { uint stride; };
layout(binding = 0) buffer Results { uint results[256]; };

uint trace;
#define BODY trace = trace * 31u + uint(i) + 1u;

// CHECK-LABEL: spirv.func @"counted(
// CHECK-NOT: scf.while
// CHECK-COUNT-19: scf.for
// CHECK-NOT: scf.while
void counted(int a, int b, uint c, uint d) {
  for (int i = a; i < min(b, 4); ++i) BODY
  for (int i = a; i <= b; i += 3) BODY
  for (int i = 0; b > i; ++i) BODY
  for (uint i = c; i < d; i += GROUP) BODY
  for (uint i = c; i < d * 16u; i += gl_WorkGroupSize.x * gl_NumWorkGroups.x) BODY
  for (uint i = 0xFFFFFFF0u + c; i < 0xFFFFFFF0u + d; ++i) BODY
  for (uint i = c << 28; i < (d & 1u); ++i) BODY
  for (int i = a; i > b; --i) BODY
  for (int i = a; i >= b; --i) BODY
  for (int i = a; i >= 0; i -= 2) BODY
  for (uint i = c; i > 2u; i -= 3u) BODY
  for (uint i = c; i != c + d; ++i) BODY
  for (uint i = c; i != 0u; --i) BODY
  for (uint i = c << (2u * d); i > 0u; i >>= 1) BODY
  for (int i = a * b; i > 1; i /= 2) BODY
  for (int i = a; i >= 1; i >>= 1) BODY
  for (uint i = 1u; i < c; i *= 2u) BODY
  for (int i = 2; i <= b; i <<= 1) BODY
  int i;
  for (i = a; i > -3; i -= 2) BODY
  BODY
}

// The counter may wrap around, its stride may be anything, or the bound moves.
// CHECK-LABEL: spirv.func @"uncounted(
// CHECK-NOT: scf.for
// CHECK-COUNT-5: scf.while
// CHECK-NOT: scf.for
void uncounted(uint c, uint d) {
  for (uint i = 0xFFFFFFF0u + c; i < 0xFFFFFFFCu; i += 0x40000001u) BODY
  for (uint i = c; i < d; i += stride - stride - 1u) BODY
  for (uint i = c; i > 0xFFFFFF00u + d; i -= 2u) BODY
  for (uint i = 0u; i < d; ++i) { d -= d / 4u; BODY }
  for (uint i = c + 1u; i < d; i *= 3u) BODY
}

void main() {
  uvec2 id = gl_LocalInvocationID.xy;
  trace = 0u;
  counted(int(id.x) - 6, int(id.y) - 5, id.x, id.y);
  uncounted(id.x, id.y);
  results[gl_LocalInvocationIndex] = trace;
}
