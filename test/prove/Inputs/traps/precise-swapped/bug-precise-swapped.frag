#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;

void main(){
precise float a=v.x*v.y+v.z; float b=v.x*v.y+v.z; o=vec4(b,a,0,0);
}
