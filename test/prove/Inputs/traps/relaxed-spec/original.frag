#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(constant_id=0) const float C=1234.567;
void main(){
 float m=C; o=v*m;
}
