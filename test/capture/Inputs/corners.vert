#version 450
layout(push_constant) uniform Parameters { uint start, key; } p;
layout(binding = 0) buffer Results { int results[]; };
const int kTable[6] = int[](0, VALUE, 2, 3, 4, 5);
void main() {
  results[p.start + gl_VertexIndex] = kTable[gl_VertexIndex];
  gl_Position = vec4(0.0);
}
