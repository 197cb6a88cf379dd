// Only a repeating sampler ignores the whole part.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D source;
void main() {
  color = textureLod(source, uv - 2.0 * floor(uv * 0.5), 0.0);
}
