// Keeps the base of a power positive.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
  color = vec4(pow(max(uv.x - uv.y, 0.001), 5.0));
}
