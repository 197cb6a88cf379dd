// It differs only where the original is undefined.
#version 460
layout(location = 0) in vec4 position;
layout(location = 0) out float depth;
void main() {
  gl_Position = position;
  depth = log2(abs(position.w));
}
