#version 460
#extension GL_EXT_demote_to_helper_invocation : require
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(binding=0) buffer B{float w[];};
void main(){
if(q.x>0) demote; w[q.y]=v.x; o=vec4(dFdx(v.x));
}
