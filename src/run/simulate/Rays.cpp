#include "run/simulate/Rays.h"

#include <spirv/unified1/spirv.hpp11>

#include <algorithm>
#include <cmath>

namespace spvrt::simulate {
namespace {

using Flag = spv::RayFlagsMask;
using Vector = RayQuery::Vector;

bool has(uint32_t flags, Flag flag) { return (flags & uint32_t(flag)) != 0; }

Vector minus(const Vector &a, const Vector &b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
double dot(const Vector &a, const Vector &b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
Vector cross(const Vector &a, const Vector &b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

RayQuery::Transform invert(const std::array<float, 12> &matrix) {
  auto column = [&](size_t index) {
    return Vector{matrix[index], matrix[4 + index], matrix[8 + index]};
  };
  double determinant = dot(column(0), cross(column(1), column(2)));
  RayQuery::Transform inverse{};
  for (size_t row = 0; row < 3; ++row) {
    Vector own = cross(column((row + 1) % 3), column((row + 2) % 3));
    for (size_t index = 0; index < 4; ++index)
      inverse[4 * row + index] = (index < 3 ? own[index] : -dot(own, column(3))) / determinant;
  }
  return inverse;
}

/// `weight` is 1 for a point and 0 for a direction.
Vector transform(const RayQuery::Transform &matrix, const Vector &vector, double weight) {
  Vector result{};
  for (size_t row = 0; row < 3; ++row)
    result[row] = dot({matrix[4 * row], matrix[4 * row + 1], matrix[4 * row + 2]}, vector) +
                  weight * matrix[4 * row + 3];
  return result;
}

bool meetsBox(const RayQuery::Ray &ray, const float *corners, RayQuery::Hit &hit) {
  double enters = ray.least, leaves = ray.most;
  for (size_t axis = 0; axis < 3; ++axis) {
    double first = (corners[axis] - hit.origin[axis]) / hit.direction[axis],
           second = (corners[3 + axis] - hit.origin[axis]) / hit.direction[axis];
    enters = std::fmax(enters, std::fmin(first, second));
    leaves = std::fmin(leaves, std::fmax(first, second));
  }
  hit.distance = enters;
  return enters <= leaves && !std::isnan(corners[0]);
}

bool meetsTriangle(const RayQuery::Ray &ray, const float *corners, RayQuery::Hit &hit) {
  auto corner = [&](size_t index) {
    return Vector{corners[3 * index], corners[3 * index + 1], corners[3 * index + 2]};
  };
  Vector first = minus(corner(1), corner(0)), second = minus(corner(2), corner(0)),
         start = minus(hit.origin, corner(0)), normal = cross(first, second);
  double area = -dot(hit.direction, normal);
  double u = dot(start, cross(hit.direction, second)) / area,
         v = dot(hit.direction, cross(start, first)) / area;
  hit.distance = dot(start, normal) / area;
  hit.barycentrics = {u, v};
  VkGeometryInstanceFlagsKHR flags = hit.instance->flags;
  hit.isFront = (area > 0) != ((flags & VK_GEOMETRY_INSTANCE_TRIANGLE_FLIP_FACING_BIT_KHR) != 0);
  bool isCulled = (flags & VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR) == 0 &&
                  has(ray.flags, hit.isFront ? Flag::CullFrontFacingTrianglesKHR
                                             : Flag::CullBackFacingTrianglesKHR);
  return !isCulled && u >= 0 && v >= 0 && u + v <= 1 && hit.distance > ray.least &&
         hit.distance < ray.most;
}

/// The ray overrides the instance, and the instance the geometry.
bool isOpaque(uint32_t flags, const plan::Instance &instance, const plan::Geometry &geometry) {
  if (has(flags, Flag::OpaqueKHR | Flag::NoOpaqueKHR))
    return has(flags, Flag::OpaqueKHR);
  if ((instance.flags & VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR) != 0)
    return false;
  return (instance.flags & VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR) != 0 ||
         (geometry.flags & VK_GEOMETRY_OPAQUE_BIT_KHR) != 0;
}

} // namespace

RayQuery::RayQuery(const plan::Scene &scene, const Ray &ray) : ray(ray) {
  for (uint32_t index = 0; index < scene.instances.size(); ++index) {
    const plan::Instance &instance = scene.instances[index];
    if ((instance.mask & ray.mask & 0xFF) == 0 || instance.bottom >= scene.bottoms.size())
      continue;
    Hit hit{.instance = &instance, .instanceIndex = index, .toObject = invert(instance.transform)};
    hit.origin = transform(hit.toObject, ray.origin, 1);
    hit.direction = transform(hit.toObject, ray.direction, 0);
    const std::vector<plan::Geometry> &geometries = scene.bottoms[instance.bottom];
    for (; hit.geometry < geometries.size(); ++hit.geometry) {
      const plan::Geometry &geometry = geometries[hit.geometry];
      hit.isBox = geometry.areBoxes;
      hit.isOpaque = isOpaque(ray.flags, instance, geometry);
      if (has(ray.flags, hit.isBox ? Flag::SkipAABBsKHR : Flag::SkipTrianglesKHR) ||
          has(ray.flags, hit.isOpaque ? Flag::CullOpaqueKHR : Flag::CullNoOpaqueKHR))
        continue;
      size_t size = geometry.primitiveSize();
      for (hit.primitive = 0; hit.primitive < geometry.coordinates.size() / size;
           ++hit.primitive, ++tests)
        if ((hit.isBox ? meetsBox : meetsTriangle)(ray, &geometry.coordinates[hit.primitive * size],
                                                   hit))
          hits.push_back(hit);
    }
  }
}

bool RayQuery::proceed() {
  while (next < hits.size()) {
    candidate = hits[next++];
    if (committed && candidate->distance > committed->distance)
      continue;
    if (candidate->isBox || !candidate->isOpaque)
      return true;
    commit(candidate->distance);
  }
  candidate.reset();
  return false;
}

void RayQuery::commit(double distance) {
  if (!candidate || distance < ray.least || distance > (committed ? committed->distance : ray.most))
    return;
  committed = candidate;
  committed->distance = distance;
  if (has(ray.flags, Flag::TerminateOnFirstHitKHR))
    terminate();
}

} // namespace spvrt::simulate
