#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(binding=0) uniform B{vec4 w;} b[4]; layout(push_constant) uniform P{int i;};
void main(){
o=b[i].w+b[nonuniformEXT(q.y)].w+b[q.x-(q.x&~3)].w;
}
