// The aspect ratio is upside down.
#version 460
layout(location = 0) out vec4 color;
layout(binding = 0) uniform Frame { vec2 resolution; };
void main() {
  vec2 p = gl_FragCoord.xy / resolution - 0.5;
  p.x *= resolution.y / resolution.x;
  color = vec4(1.0 - dot(p, p));
}
