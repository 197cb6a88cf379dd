#version 450
// turn[1] => turn[0] in vertex[0].block.pair.x
// gl_InstanceIndex => 0 in vertex[48].block.id
// 0.25 => 0.5 in gl_ClipDistance[1]
// 3.0lf => 3.0000000001lf in vertex[0].wide.z
layout(location = 0) in vec4 position;
layout(location = 1) in mat2 turn;
layout(location = 3, component = 2) in ivec2 counts;
layout(location = 0) out Block { vec2 pair; flat int id; } block;
layout(location = 2) out dvec3 wide;
out float gl_ClipDistance[2];
void main() {
  gl_Position = position;
  gl_ClipDistance[1] = position.x * 0.25;
  block.pair = turn[1];
  block.id = counts.y + gl_InstanceIndex;
  wide = dvec3(position.xy, 3.0lf);
}
