#pragma once

#include "spvrt/Check.h"

namespace spvrt::report {

/// Keeps the JSON report of a run under way, so that no ending loses what was done. The file is a
/// report that is not `complete`, with the shaders in the order in which they finished.
class Journal {
public:
  /// Does nothing unless `path` is, or can become, a regular file.
  Journal(std::filesystem::path path, Report head);
  Journal(const Journal &) = delete;
  Journal &operator=(const Journal &) = delete;
  ~Journal();

  /// An earlier file stays until there is a verdict that it lacks. A failure to write is left for
  /// the final report to run into.
  void add(const Shader &shader);

private:
  std::filesystem::path path;
  /// With the reused shaders, until the file is begun.
  Report head;
  int file = -1;
};

} // namespace spvrt::report
