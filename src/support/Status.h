#pragma once

#include <cstdint>
#include <string_view>

namespace spvrt {

/// The outcome of one check. Only `Pass` is evidence that something is right.
enum class Status : uint8_t { Pass, Fail, Inconclusive, Skipped };

/// The spelling used on the terminal and in reports.
constexpr std::string_view toString(Status status) {
  switch (status) {
  case Status::Pass:
    return "pass";
  case Status::Fail:
    return "fail";
  case Status::Inconclusive:
    return "inconclusive";
  case Status::Skipped:
    break;
  }
  return "skipped";
}

} // namespace spvrt
