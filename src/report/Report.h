#pragma once

#include "support/Status.h"

#include <optional>
#include <string>
#include <vector>

namespace spvrt::report {

/// The verdict of one check on one shader.
struct Check {
  std::string name;
  Status status = Status::Skipped;
  /// Empty only for a pass. Its first line stands alone.
  std::string reason;
  /// What the verdict rests on, in a few words.
  std::string summary;
  /// A JSON object with further fields for the JSON report, or nothing.
  std::string fields;
  /// An expectation file lists it as a known failure.
  bool expectedToFail = false;

  bool failed(bool strict) const {
    return status == Status::Fail || (strict && status == Status::Inconclusive);
  }
  /// An unexpected failure, or an unexpected pass.
  bool isNews(bool strict) const {
    return expectedToFail ? status == Status::Pass : failed(strict);
  }
};

/// One form that a shader took, or a picture of it.
struct Stage {
  std::string title;
  /// `text/plain`, `image/svg+xml`, or `image/png` with the content in base 64.
  std::string mediaType;
  std::string content;
};

struct Shader {
  std::string path;
  /// A hash of the file's bytes.
  std::string digest;
  std::string targetEnv;
  std::vector<Check> checks;
  /// Only for the shaders whose details were asked for.
  std::vector<Stage> stages;
  /// The fault lies with the command or the machine, such as an unreadable path.
  bool usageError = false;

  const Check *find(std::string_view name) const;
  /// Fail if a check failed, else inconclusive if one was, else pass if any passed.
  Status status() const;
};

struct Shard {
  /// From 1.
  size_t index = 1;
  size_t count = 1;
  /// A hash of the names of all shaders in the corpus.
  std::string corpus;
};

struct Report {
  /// The arguments that bear on verdicts.
  std::vector<std::string> options;
  std::optional<Shard> shard;
  /// False if the run was interrupted.
  bool complete = true;
  /// Inconclusive counts as failed.
  bool strict = false;
  std::vector<Shader> shaders;
};

/// A check's reason without its places, ids and numbers, so that like failures can be counted.
std::string causeOf(const Check &check);

/// A shell command that checks this shader again.
std::string repeatCommand(const Report &report, const Shader &shader);

} // namespace spvrt::report
