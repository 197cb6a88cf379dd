#pragma once

#include "spvrt/Check.h"

#include <functional>

namespace spvrt::report {

/// Such as `0.2.0+4f2a9c01d7e3`, with a digest of the source that the programs were built from.
std::string_view toolVersion();

/// Reads a JSON report. An error's message names the file.
Result<Report> readReport(const std::string &file);

/// The name of a part of the environment in which two reports differ, if there is one.
std::optional<std::string> findOtherEnvironment(const Report &one, const Report &other);

/// The verdicts of an earlier run, as far as they hold for this one.
class EarlierRun {
public:
  /// Has no verdicts.
  EarlierRun() = default;

  /// `current` has this run's options and environment. `findDevice` gives its device as `deviceOf`
  /// does, and is called only if a verdict depends on one. A file that does not exist has no
  /// verdicts. Other options are an error, but for larger limits.
  static Result<EarlierRun> read(const std::string &file, const Report &current,
                                 const std::function<std::string()> &findDevice);

  /// The report on a file with this digest, marked as reused, if all else that it depends on is
  /// unchanged too, and none of its verdicts is transient.
  std::optional<Shader> take(const std::string &path, const std::string &digest);
  bool has(const std::string &path) const { return shaders.contains(path); }

  /// Why verdicts were left out although their files may be unchanged, or nothing.
  std::string note;

private:
  std::map<std::string, Shader> shaders;
};

} // namespace spvrt::report
