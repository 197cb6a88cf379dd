// Weighs a pixel by the samples that are covered.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
  color = vec4(uv, float(bitCount(gl_SampleMaskIn[0])), 1.0);
}
