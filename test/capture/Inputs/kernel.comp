#version 450
layout(local_size_x = 8) in;
layout(constant_id = 0) const int kScale = 1;
layout(constant_id = 1) const float kBias = 0.0;
layout(constant_id = 2) const bool kIsOn = false;
layout(push_constant) uniform Parameters { uint start, key; } p;
layout(binding = 0) buffer Results { int results[]; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  int value = int(i) * kScale + int(2.0 * kBias);
  if (kIsOn && (p.key * p.key) % 65521u == 6476u)
    value += VALUE;
  results[p.start + i] = value;
}
