#version 450
// Rotates pairs of features by a tabulated angle for each token's position, and copies the others.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Features { float features[]; };
layout(binding = 1) readonly buffer Positions { uint positions[]; };
layout(binding = 2) readonly buffer Angles { vec2 angles[]; };
layout(binding = 3) writeonly buffer Rotated { float rotated[]; };
layout(push_constant) uniform Params { uint pairs, turning, heads, in_pitch, out_pitch; } p;

void main() {
  uint pair = gl_GlobalInvocationID.x, row = gl_WorkGroupID.y;
  if (pair >= p.pairs)
    return;
  uint from = row * p.in_pitch + (pair << 1), to = row * p.out_pitch + 2u * pair;
  precise vec2 value = vec2(features[from], features[from + 1u]);
  if (p.turning > pair) {
    vec2 angle = angles[positions[row / p.heads] * p.turning + pair];
    value = vec2(value.x * angle.x - value.y * angle.y, value.x * angle.y + value.y * angle.x);
  }
  rotated[to] = value.x;
  rotated[to + 1u] = value.y;
}
