#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(binding=0) readonly buffer B{vec4 w[];} b[2];
void main(){
o=vec4(b[nonuniformEXT(q.x)].w.length());
}
