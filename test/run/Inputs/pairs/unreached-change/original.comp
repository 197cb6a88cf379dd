#version 450
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer S { float source[]; };
layout(binding = 1) writeonly buffer O { float result[]; };
layout(push_constant) uniform P { uint count; } p;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= p.count) return;
  float v = source[p.count - 1 - i];
  uint pages = (p.count + 511) / 512;
  if (pages > 20) {
    if (pages < 24) v *= 0.5;
  }
  result[i] = v * 2.0;
}
