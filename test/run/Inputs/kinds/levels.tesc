#version 450
// weight[5] => weight[6] in vertex[3].gl_TessLevelOuter[2]
// doubled[2] => doubled[1] in vertex[3].total
layout(vertices = 3) out;
layout(location = 0) in float weight[];
layout(location = 0) out float doubled[];
layout(location = 1) patch out float total;
void main() {
  doubled[gl_InvocationID] = 2.0 * weight[gl_InvocationID];
  barrier();
  if (gl_InvocationID == 0) {
    total = doubled[0] + doubled[2];
    gl_TessLevelOuter[2] = weight[5];
  }
}
