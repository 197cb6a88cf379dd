#version 450
// tint[i] => tint[0] in vertex[1].color.x
// i == 1 => i == 0 in (follows the end of a primitive)
// i < 3 => i < 2 in vertex[2].gl_Position.x
layout(triangles, invocations = 2) in;
layout(line_strip, max_vertices = 3) out;
layout(location = 0) in vec3 tint[];
layout(location = 0) out vec3 color;
void main() {
  for (int i = 0; i < 3; i++) {
    gl_Position = gl_in[i].gl_Position;
    color = tint[i] + float(gl_InvocationID);
    EmitVertex();
    if (i == 1)
      EndPrimitive();
  }
}
