#pragma once

#include <fmt/core.h>

#include <string>

namespace spvrt {

/// fmt's `vformat`, compiled once into this library: its headers take seconds for each file, and
/// the runner can depend on no shared library.
std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments);

template <typename... T>
std::string formatted(fmt::format_string<T...> pattern, T &&...arguments) {
  return formatArguments(pattern, fmt::make_format_args(arguments...));
}

/// Such as `1 word` or `3 words`.
inline std::string counted(uint64_t count, std::string_view noun) {
  return formatted("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace spvrt
