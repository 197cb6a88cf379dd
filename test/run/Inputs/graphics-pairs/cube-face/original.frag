// Tints each layer of a layered target.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform Faces { vec4 tint[6]; };
void main() {
  color = tint[gl_Layer] * uv.x;
}
