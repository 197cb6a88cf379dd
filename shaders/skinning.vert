#version 450
// A skinned mesh: vertex attributes, an array of matrices with computed indices, and a matrix inverse.

layout(binding = 0) uniform Pose {
    mat4 viewProjection;
    layout(row_major) mat4x3 bones[8];
} pose;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in uvec4 joints;
layout(location = 3) in vec4 weights;

layout(location = 0) out vec3 worldNormal;

void main() {
    mat4x3 skin = mat4x3(0.0);
    for (int i = 0; i < 4; i++)
        skin += pose.bones[joints[i] % 8u] * weights[i];
    worldNormal = normalize(transpose(inverse(mat3(skin))) * normal);
    gl_Position = pose.viewProjection * vec4(skin * vec4(position, 1.0), 1.0);
}
