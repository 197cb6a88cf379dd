// The logarithm is undefined behind the camera.
#version 460
layout(location = 0) in vec4 position;
layout(location = 0) out float depth;
void main() {
  gl_Position = position;
  depth = log2(position.w);
}
