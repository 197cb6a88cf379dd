#version 460
#extension GL_EXT_fragment_shader_barycentric : require
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(location=2) pervertexEXT in mediump float w[3];
void main(){
float t[3]=w; o=vec4(t[q.x]);
}
