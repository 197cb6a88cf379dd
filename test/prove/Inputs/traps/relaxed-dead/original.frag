#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;

void main(){
mediump vec4 m=v*v; o=v*v;
}
