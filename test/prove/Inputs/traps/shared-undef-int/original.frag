#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(location=1) out float o2;
void main(){
int a,b; if(q.x>0) o2=1.0; o=v; 
}
