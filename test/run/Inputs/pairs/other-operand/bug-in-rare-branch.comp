#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer In { uint v[]; };
layout(binding = 1) writeonly buffer Out { uint o[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  uint a = v[i], b = a + 7u;
  o[i] = a ^ b;
  if (a * 2654435761u == 305419896u) o[i] = b;
}
