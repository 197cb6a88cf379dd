// Filters a texture with the sampler that the host gives.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D source;
void main() {
  color = textureLod(source, uv, 0.0);
}
