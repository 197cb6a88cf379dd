#pragma once

#include "Fuzz.h"

#include <nlohmann/json.hpp>

namespace spvrt::fuzz {

using Json = nlohmann::json;

inline void collect(Json &json, std::vector<Json *> &all) {
  all.push_back(&json);
  if (json.is_structured())
    for (Json &part : json)
      collect(part, all);
}

/// Changes, copies or removes one value.
inline void mutate(Json &root, Random &random) {
  std::vector<Json *> all;
  collect(root, all);
  Json &victim = *random.pick(all);
  if (random.oneIn(12)) {
    const std::array<Json, 6> odd{nullptr, -1, 1e300, 0.5, Json::array(), *random.pick(all)};
    victim = random.pick(odd);
  } else if (victim.is_number()) {
    victim = random.number();
  } else if (victim.is_boolean()) {
    victim = !victim.get<bool>();
  } else if (victim.is_binary()) {
    victim.get_binary().resize(random.below(victim.get_binary().size() + 9), random.number());
  } else if (victim.is_array() && !victim.empty() && random.oneIn(2)) {
    victim.push_back(Json(random.pick(victim)));
  } else if (victim.is_structured() && !victim.empty()) {
    victim.erase(std::next(victim.begin(), static_cast<ptrdiff_t>(random.below(victim.size()))));
  } else if (const Json &other = *random.pick(all); other.is_string()) {
    victim = Json(other);
  }
}

} // namespace spvrt::fuzz
