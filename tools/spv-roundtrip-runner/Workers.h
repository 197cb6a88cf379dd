#pragma once

#include "spvrt/Core.h"

#include <functional>

namespace spvrt::runner {

/// Shaders of a bundle that are to be replayed side by side.
struct Work {
  /// Their indices, in the order in which they are started.
  std::vector<size_t> shaders;
  /// Called in a worker, which is a copy of this process. Its answer is passed to `onDone`.
  std::function<Result<std::string>(size_t shader)> replay;
  /// Called in this process, in the order in which the shaders finish.
  std::function<Result<>(size_t shader, std::string_view answer)> onDone;
};

/// Does the work in up to `count` processes. After an error no further shader is started, and the
/// shaders before the one at fault are finished, so the result does not depend on `count`. A worker
/// that crashes or outgrows its memory is such an error, whose message starts with `subject`.
Result<> runWorkers(const Work &work, size_t count, const std::string &subject);

} // namespace spvrt::runner
