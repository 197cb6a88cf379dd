#version 450
// Ray-marched waves at sunset: nested loops, break, early return, helper functions and a matrix
// constant.

layout(binding = 0) uniform Scene {
    vec2 resolution;
    float time;
} scene;

layout(location = 0) out vec4 color;

// Turns each wave away from the one before, by about 137 degrees.
const mat2 TURN = mat2(-0.7374, 0.6755, -0.6755, -0.7374);
const vec3 SUN = normalize(vec3(0.28, 0.115, 1.0));
const float CREST = 0.62;

// A sum of sharp-crested waves. Each drags the next along its slope, which makes the sea choppy.
float height(vec2 place, int waves) {
    vec2 heading = vec2(0.34, -0.94);
    float frequency = 0.62, amplitude = 0.17, sum = 0.0;
    for (int i = 0; i < waves; i++) {
        float phase = dot(heading, place) * frequency + scene.time * sqrt(9.81 * frequency)
                    + 2.4 * float(i * i);
        float wave = exp(sin(phase) - 1.0);
        sum += amplitude * wave;
        place -= heading * (wave * cos(phase) * amplitude * 1.5);
        heading = TURN * heading;
        frequency *= 1.23;
        amplitude *= 0.785;
    }
    return sum;
}

// The distance along a downward ray to the surface.
float march(vec3 eye, vec3 ray) {
    float travelled = (eye.y - CREST) / -ray.y;
    for (int i = 0; i < 48; i++) {
        vec3 point = eye + ray * travelled;
        float gap = point.y - height(point.xz, 10);
        if (gap < 0.0004 * travelled)
            break;
        travelled += gap / (0.22 - ray.y);
    }
    return travelled;
}

vec3 normalAt(vec2 place, float range) {
    float apart = 0.004 + 0.0007 * range;
    int waves = int(mix(28.0, 15.0, min(range / 70.0, 1.0)));
    float here = height(place, waves);
    vec2 slope = vec2(height(place + vec2(apart, 0.0), waves),
                      height(place + vec2(0.0, apart), waves)) - here;
    return normalize(vec3(-slope.x, apart, -slope.y));
}

float clouds(vec2 place) {
    float sum = 0.0, amplitude = 0.5;
    for (int i = 0; i < 6; i++) {
        place += 0.45 * sin(place.yx * 1.3 + float(i));
        sum += amplitude * sin(place.x) * sin(place.y);
        place = TURN * place * 1.9;
        amplitude *= 0.56;
    }
    return smoothstep(0.02, 0.55, sum);
}

vec3 sky(vec3 ray) {
    float up = max(ray.y, 0.0), toSun = max(dot(ray, SUN), 0.0);
    vec3 light = mix(vec3(0.03, 0.13, 0.40), vec3(0.30, 0.40, 0.58), exp(-5.0 * up));
    light = mix(light, vec3(1.25, 0.50, 0.20), exp(-11.0 * up) * (0.25 + 0.75 * pow(toSun, 5.0)));
    light += vec3(1.0, 0.50, 0.18) * (0.45 * pow(toSun, 40.0) + 1.4 * pow(toSun, 700.0));
    vec3 lit = mix(vec3(0.42, 0.30, 0.38), vec3(1.9, 0.95, 0.45), pow(toSun, 9.0));
    float cover = clouds(ray.xz / (up + 0.09) * vec2(0.8, 1.3) + 4.0);
    light = mix(light, lit, 0.75 * cover * smoothstep(0.02, 0.2, up));
    return light + vec3(30.0, 20.0, 9.0) * smoothstep(0.99965, 0.99985, toSun);
}

vec3 shade(vec3 eye, vec3 ray) {
    if (ray.y > -0.001)
        return sky(ray);

    float range = march(eye, ray);
    vec3 point = eye + ray * range;
    vec3 normal = normalAt(point.xz, range);
    vec3 mirrored = reflect(ray, normal);
    mirrored.y = abs(mirrored.y);
    float fresnel = 0.02 + 0.98 * pow(1.0 - max(dot(normal, -ray), 0.0), 5.0);
    // Light shines through the thin tops of the waves.
    float thin = smoothstep(0.2, CREST, point.y);
    vec3 body = vec3(0.002, 0.022, 0.045) + vec3(0.01, 0.15, 0.13) * thin * thin;
    vec3 light = mix(body, sky(mirrored), fresnel);
    return mix(sky(normalize(vec3(ray.x, 0.0, ray.z))), light, 0.25 + 0.75 * exp(-0.006 * range));
}

void main() {
    vec3 sum = vec3(0.0);
    for (int i = 0; i < 4; i++) {
        vec2 pixel = gl_FragCoord.xy + vec2(i & 1, i >> 1) * 0.5 - 0.25;
        vec2 screen = (2.0 * pixel - scene.resolution) / scene.resolution.y;
        vec3 ray = normalize(vec3(screen.x, -screen.y - 0.27, 2.1));
        sum += 1.0 - exp(-1.5 * shade(vec3(0.0, 2.1, 0.0), ray));
    }
    color = vec4(pow(sum / 4.0, vec3(1.0 / 2.2)), 1.0);
}
