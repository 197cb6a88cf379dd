#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(binding=0) buffer B{vec4 w;} b[2];
void main(){
if(q.x>0) b[0].w=v; else b[1].w=v;
}
