// Large textures have further levels.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D scene;
void main() {
  color = textureLod(scene, uv, float(min(textureQueryLevels(scene) - 1, 8)));
}
