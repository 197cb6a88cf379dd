#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(binding=0) uniform sampler2D t[2];
void main(){
if(q.x>0) o=texelFetch(t[0],q.yz,0); else o=texelFetch(t[1],q.yz,0);
}
