// Only the first sample is looked at.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
  color = vec4(uv, float(gl_SampleMaskIn[0] & 1), 1.0);
}
