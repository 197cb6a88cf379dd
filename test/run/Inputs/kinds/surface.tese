#version 450
// gl_TessCoord.y => gl_TessCoord.x in gl_Position.x
// * lift => + lift in height
// Inner[1] => Inner[0] in height
layout(quads, fractional_odd_spacing) in;
layout(location = 0) in float heights[];
layout(location = 1) patch in float lift;
layout(location = 0) out float height;
void main() {
  gl_Position = mix(gl_in[0].gl_Position, gl_in[3].gl_Position, gl_TessCoord.y);
  height = heights[1] * lift + gl_TessLevelInner[1];
}
