// Repeats a pattern every 256 pixels.
#version 460
layout(location = 0) out uint level;
void main() {
  uvec2 p = uvec2(gl_FragCoord.xy) & 255u;
  level = p.x * 7u ^ p.y * 13u;
}
