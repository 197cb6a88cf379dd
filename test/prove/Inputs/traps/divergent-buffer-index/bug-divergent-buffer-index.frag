#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(binding=0) readonly buffer B{vec4 w;} b[2];
void main(){
o=b[q.x>0?0:1].w;
}
