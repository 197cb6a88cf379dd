#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(binding=0) uniform B{vec4 w;} b[4]; layout(push_constant) uniform P{int i,j;};
void main(){
o=q.x>0?b[i].w:b[j].w;
}
