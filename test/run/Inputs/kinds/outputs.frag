#version 450
// noperspective in => in in output 'color' at location 0, pixel
// gl_FrontFacing => true in output 'id' at location 2, pixel
// 0.125 => 0.25 in pixel[0].gl_FragDepth
// subpassLoad(before).g => subpassLoad(before).r in pixel[0].far
layout(binding = 0, input_attachment_index = 1) uniform subpassInput before;
layout(location = 0) noperspective in vec3 tint;
layout(location = 1) flat in int index;
layout(location = 0) out vec3 color;
layout(location = 2) out int id;
layout(location = 6) out float far;
void main() {
  color = tint;
  id = gl_FrontFacing ? index : -index;
  far = subpassLoad(before).g;
  gl_FragDepth = gl_FragCoord.z * 0.125;
}
