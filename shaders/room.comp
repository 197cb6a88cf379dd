#version 460
#extension GL_EXT_ray_query : require

// A panorama of the scene through ray queries. Each instance has a color, and a second ray casts shadows.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1, rgba32f) uniform writeonly image2D picture;

const vec3 kLamp = vec3(-0.5, -1.0, -0.5);

// The instance that is hit first, or -1. A box stands for the plane z = 0 inside it.
int trace(vec3 origin, vec3 direction, inout float t) {
  rayQueryEXT query;
  rayQueryInitializeEXT(query, scene, gl_RayFlagsOpaqueEXT, 0xFF, origin, 0.01, direction, t);
  while (rayQueryProceedEXT(query)) {
    float crossing = -rayQueryGetIntersectionObjectRayOriginEXT(query, false).z /
                     rayQueryGetIntersectionObjectRayDirectionEXT(query, false).z;
    if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT)
      t = rayQueryGetIntersectionTEXT(query, true);
    if (crossing > 0.01 && crossing < t)
      rayQueryGenerateIntersectionEXT(query, crossing);
  }
  if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT)
    return -1;
  t = rayQueryGetIntersectionTEXT(query, true);
  return rayQueryGetIntersectionInstanceIdEXT(query, true);
}

void main() {
  vec2 angles = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(imageSize(picture)) * vec2(6.2832, 3.1416);
  vec3 direction = vec3(sin(angles.y) * cos(angles.x), cos(angles.y), sin(angles.y) * sin(angles.x));
  vec3 color = vec3(0.05, 0.05, 0.1);
  float t = 100.0;
  int instance = trace(vec3(0.0), direction, t);
  if (instance >= 0) {
    vec3 place = direction * t;
    float toLamp = 1.0;
    float light = trace(place, kLamp - place, toLamp) < 0 ? 2.5 / distance(place, kLamp) : 0.2;
    color = light * (0.6 + 0.4 * cos(float(instance) + vec3(0.0, 2.0, 4.0)));
  }
  imageStore(picture, ivec2(gl_GlobalInvocationID.xy), vec4(color, 1.0));
}
