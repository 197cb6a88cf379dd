// The right eye looks to the left.
#version 460
#extension GL_EXT_multiview : require
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D both;
void main() {
  color = textureLod(both, vec2((uv.x - float(gl_ViewIndex)) * 0.5, uv.y), 0.0);
}
