#pragma once

#include "spvrt/Check.h"
#include "spvrt/Core.h"

#include <filesystem>
#include <set>

namespace spvrt::corpus {

/// Known failures. In the file each is a line of a check's name and a shader's path, which is
/// relative to the file's folder.
class Expectations {
public:
  static Result<Expectations> read(const std::filesystem::path &file);

  /// Lists the failures of `report`.
  static Result<> write(const std::filesystem::path &file, const report::Report &report);

  /// Sets `expectedToFail` on each of the shader's checks.
  void mark(report::Shader &shader) const;

private:
  /// Absolute paths, and names of checks.
  std::set<std::pair<std::string, std::string>> failures;
};

} // namespace spvrt::corpus
