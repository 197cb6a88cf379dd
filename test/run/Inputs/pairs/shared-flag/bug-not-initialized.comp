#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer In { uint v[]; };
layout(binding = 1) writeonly buffer Out { uint ok[]; };
shared bool allSmall;
void main() {
  barrier();
  if (v[gl_GlobalInvocationID.x] > 6u) allSmall = false;
  barrier();
  ok[gl_GlobalInvocationID.x] = allSmall ? 1u : 0u;
}
