#pragma once

#include "spvrt/Core.h"

#include <filesystem>
#include <map>

namespace spvrt {

/// The files and folders that a command will write, gathered to refuse a loss before it happens.
/// Paths count as the same if they lead to the same place. An empty path, `-` and devices such as
/// /dev/null are ignored.
class Outputs {
public:
  /// `option` is the one that names it. It is an error if another output is the same.
  Result<> add(const std::filesystem::path &path, std::string_view option);

  /// The same for a report, which may replace only an empty file, one with its own `suffix`, or one
  /// that starts with `opening`. Any other is likely a shader that was taken for the report's name.
  Result<> addReport(const std::filesystem::path &path, std::string_view option,
                     std::string_view suffix, std::string_view opening);

  /// It is an error if an output is or holds this input, which may be `-`.
  Result<> spare(const std::filesystem::path &input) const;
  /// The same for the files that a ReadLog has seen read.
  Result<> spareAll(const std::map<std::string, std::string> &digests) const;

private:
  const std::string *findOptionCovering(const std::filesystem::path &place) const;

  std::map<std::filesystem::path, std::string> options;
};

} // namespace spvrt
