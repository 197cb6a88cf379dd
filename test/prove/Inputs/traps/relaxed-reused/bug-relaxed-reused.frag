#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(location=1) out vec4 o2;
void main(){
mediump vec4 m=v; o2=m; o=m;
}
