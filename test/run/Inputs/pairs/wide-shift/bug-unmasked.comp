#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer In { uint v[]; };
layout(binding = 1) writeonly buffer Out { uint o[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  o[i] = 1u << v[i];
}
