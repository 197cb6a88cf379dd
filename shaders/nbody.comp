#version 450
// One step of a gravity simulation: shared memory, barriers, push constants and inverse square roots.

layout(local_size_x = 64) in;

struct Body {
    vec3 position;
    float mass;
    vec3 velocity;
};

layout(binding = 0) readonly buffer Before { Body before[]; };
layout(binding = 1) writeonly buffer After { Body after[]; };
layout(push_constant) uniform Step { float duration; float softening; } params;

shared vec4 tile[64];

void main() {
    Body self = before[gl_GlobalInvocationID.x];
    vec3 acceleration = vec3(0.0);
    for (uint group = 0u; group < gl_NumWorkGroups.x; group++) {
        Body loaded = before[group * 64u + gl_LocalInvocationID.x];
        tile[gl_LocalInvocationID.x] = vec4(loaded.position, loaded.mass);
        barrier();
        for (uint other = 0u; other < 64u; other++) {
            vec3 apart = tile[other].xyz - self.position;
            float nearness = inversesqrt(dot(apart, apart) + params.softening * params.softening + 1e-3);
            acceleration += apart * (tile[other].w * nearness * nearness * nearness);
        }
        barrier();
    }
    self.velocity += acceleration * params.duration;
    self.position += self.velocity * params.duration;
    after[gl_GlobalInvocationID.x] = self;
}
