#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(set=3,binding=9) uniform sampler2D t;
void main(){
 o=v;
}
