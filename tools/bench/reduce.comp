#version 450
// A particle step in fixed point. MLIR's sccp overlooks the early return in `bounce`.
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Cells { int cells[64]; };
layout(binding = 1) buffer Particles { ivec4 particles[]; };
layout(binding = 2) buffer Totals { uint totals[]; };
layout(push_constant) uniform Step { int gravity; int drag; } step;
shared int heights[16];

uint hash(uint x) {
  x ^= x >> 16;
  x *= 0x7FEB352Du;
  x ^= x >> 15;
  return x * 0x846CA68Bu;
}

int bounce(int height) {
  if (height > 3)
    return 10;
  return 20;
}

int field(ivec2 at) {
  int sum = 0;
  for (int y = -1; y <= 1; ++y)
    for (int x = -1; x <= 1; ++x)
      sum += cells[((at.y + y) & 7) * 8 + ((at.x + x) & 7)] * (2 - abs(x)) * (2 - abs(y));
  return sum >> 4;
}

void main() {
  uint id = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x;
  ivec4 p = particles[id];
  heights[lane] = p.y;
  barrier();
  int neighbour = heights[(lane + 1u) & 15u];
  uint noise = hash(id);
  for (int i = 0; i < 3; ++i) {
    p.zw += ivec2(field(p.xy), neighbour - step.gravity);
    p.zw -= p.zw * step.drag >> 6;
    noise = hash(noise + uint(i));
    if ((noise & 3u) == 0u)
      p.z = -p.z;
  }
  p.w += bounce(p.y);
  p.xy = clamp(p.xy + (p.zw >> 2), ivec2(-512), ivec2(511));
  particles[id] = p;
  totals[id] = noise ^ uint(p.x * p.y + p.z * p.w - neighbour * step.drag + cells[lane]);
}
