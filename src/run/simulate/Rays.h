#pragma once

#include "run/plan/Scene.h"

#include <cstdint>

namespace spvrt::simulate {

/// The traversal of one ray. It meets the primitives in the order of the scene.
class RayQuery {
public:
  using Vector = std::array<double, 3>;
  /// Three rows of four columns.
  using Transform = std::array<double, 12>;

  struct Ray {
    uint32_t flags = 0, mask = 0;
    Vector origin{}, direction{};
    double least = 0, most = 0;
  };
  struct Hit {
    const plan::Instance *instance = nullptr;
    uint32_t instanceIndex = 0, geometry = 0, primitive = 0;
    bool isBox = false, isOpaque = false, isFront = false;
    /// For a box that is only a candidate, where the ray enters it.
    double distance = 0;
    std::array<double, 2> barycentrics{};
    /// In the space of the instance.
    Vector origin{}, direction{};
    Transform toObject{};
  };

  /// The scene must outlive the query.
  RayQuery(const plan::Scene &scene, const Ray &ray);

  /// Goes on to the next candidate that the shader has to judge, if there is one.
  bool proceed();
  /// Commits the candidate, unless something nearer has been.
  void commit(double distance);
  void terminate() { next = hits.size(); }

  Ray ray;
  std::optional<Hit> candidate, committed;
  /// How many primitives it has tested.
  uint64_t tests = 0;

private:
  std::vector<Hit> hits;
  size_t next = 0;
};

} // namespace spvrt::simulate
