// Draws a point as a disc that is lit from above.
#version 460
layout(location = 0) out vec4 color;
void main() {
  vec2 p = gl_PointCoord * 2.0 - 1.0;
  if (dot(p, p) > 1.0) discard;
  color = vec4(0.5 - 0.5 * p.y);
}
