#version 450
// A lit, cut-out leaf: separate and combined samplers, a cube map, depth comparison, derivatives and
// discard.

layout(binding = 0) uniform texture2D albedo;
layout(binding = 1) uniform sampler smoothly;
layout(binding = 2) uniform sampler2DShadow shadowMap;
layout(binding = 3) uniform samplerCube surroundings;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 lightSpace;

layout(location = 0) out vec4 color;

void main() {
    vec4 surface = texture(sampler2D(albedo, smoothly), uv);
    vec3 normal = normalize(vec3(dFdx(surface.a), dFdy(surface.a), 0.25));
    vec3 ambient = texture(surroundings, normal).rgb;
    float light = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            light += texture(shadowMap, lightSpace + vec3(x, y, 0) / 16.0);
    if (surface.a < 0.3)
        discard;
    color = vec4(surface.rgb * (0.3 * ambient + normal.z * light / 9.0), 1.0);
}
