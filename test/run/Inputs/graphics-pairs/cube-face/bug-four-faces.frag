// The last two faces get the tint of others.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform Faces { vec4 tint[6]; };
void main() {
  color = tint[gl_Layer & 3] * uv.x;
}
