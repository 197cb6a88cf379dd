#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(binding=0) buffer B{uint n;}; layout(location=2) flat sample in float w;
void main(){
o=vec4(w); atomicAdd(n,1);
}
