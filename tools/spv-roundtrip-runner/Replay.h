#pragma once

#include "spvrt/Core.h"

namespace spvrt::runner {

enum ExitStatus : uint8_t { ExitSuccess, ExitFailed, ExitUsage };

struct Arguments {
  std::string bundle, json, resume, keep, device;
  /// 0 for the bundle's.
  double timeoutSeconds = 0;
  size_t workers = 1;
  bool serve = false, validationLayer = false, strict = false;
};

/// Reaches the verdicts of a bundle, prints them, and returns the exit status.
int replay(const Arguments &arguments);

} // namespace spvrt::runner
