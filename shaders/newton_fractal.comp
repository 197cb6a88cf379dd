#version 450
// Newton's method on z^3 = 1, drawn into a storage image: a chaotic loop that magnifies an error of
// one ULP, with `continue`, `switch` and transcendental functions.

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0, rgba32f) uniform writeonly image2D picture;
layout(binding = 1) uniform View { vec2 center; float zoom; } view;

vec2 times(vec2 a, vec2 b) { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }

void main() {
    vec2 size = vec2(imageSize(picture));
    vec2 z = (2.0 * vec2(gl_GlobalInvocationID.xy) - size) / size.y * exp2(view.zoom) + view.center;
    float effort = 0.0;
    for (int i = 0; i < 40; i++) {
        vec2 square = times(z, z);
        vec2 excess = times(square, z) - vec2(1.0, 0.0);
        if (dot(excess, excess) < 1e-10)
            continue;
        vec2 move = times(excess, vec2(square.x, -square.y)) / (3.0 * dot(square, square));
        z -= move;
        effort += exp(-0.1 / length(move));
    }

    vec3 tint;
    switch (int(round(atan(z.y, z.x) * 0.4774648))) {
    case 0: tint = vec3(1.0, 0.55, 0.2); break;
    case 1: tint = vec3(0.2, 0.7, 0.9); break;
    default: tint = vec3(0.6, 0.9, 0.4); break;
    }
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(tint * exp(-0.12 * effort), effort));
}
