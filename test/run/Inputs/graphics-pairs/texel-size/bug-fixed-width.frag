// Every texture is taken to be 16 wide.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D source;
void main() {
  vec2 size = vec2(textureSize(source, 0));
  color = textureLod(source, uv + vec2(1.0 / 16.0, 0.0), 0.0);
}
