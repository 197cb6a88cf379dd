#pragma once

#include <functional>
#include <string_view>

namespace spvrt {

/// Hears what is about to be done, such as `SPIRV-Cross`, so that a crash or a hang can be named.
using OnActivity = std::function<void(std::string_view)>;

inline void announce(const OnActivity &listener, std::string_view activity) {
  if (listener)
    listener(activity);
}

} // namespace spvrt
