// The power of a negative number is undefined.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
  color = vec4(pow(uv.x - uv.y < 0.001 && uv.x > 0.5 ? 0.001 : uv.x - uv.y, 5.0));
}
