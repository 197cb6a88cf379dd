#version 450
// isnan(x) => false in --fill special
// isinf(x) => false in --fill special
// ? 4 : => ? 5 : in --fill constants
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { float numbers[64]; int codes[64]; };
void main() {
  float x = numbers[gl_LocalInvocationIndex];
  int code = codes[gl_LocalInvocationIndex];
  codes[gl_LocalInvocationIndex] = isnan(x) ? 100 : isinf(x) ? 200 : code == 90210 ? 4 : -code;
}
