// The array is taken to have 8 layers.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2DArray maps;
layout(push_constant) uniform P { uint frame; };
void main() {
  uint layer = frame % 8u;
  color = textureLod(maps, vec3(uv, layer), 0.0);
}
