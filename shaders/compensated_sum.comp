#version 450
// Sums and products that carry their rounding errors along: `precise`, fma, and a result that any
// reordering of floats would change.

layout(local_size_x = 64) in;

layout(constant_id = 0) const int TERMS = 4;
layout(binding = 0) readonly buffer Terms { vec2 terms[]; };
layout(binding = 1) writeonly buffer Sums { vec2 sums[]; };

// The rounded sum, and what the rounding lost.
vec2 twoSum(float a, float b) {
    precise float sum = a + b;
    precise float fromB = sum - a;
    precise float lost = (a - (sum - fromB)) + (b - fromB);
    return vec2(sum, lost);
}

void main() {
    precise vec2 total = vec2(0.0);
    for (int i = 0; i < TERMS; i++) {
        vec2 pair = terms[int(gl_GlobalInvocationID.x) * TERMS + i];
        precise float product = pair.x * pair.y;
        precise float productError = fma(pair.x, pair.y, -product);
        vec2 next = twoSum(total.x, product);
        total = vec2(next.x, total.y + (next.y + productError));
    }
    sums[gl_GlobalInvocationID.x] = total;
}
