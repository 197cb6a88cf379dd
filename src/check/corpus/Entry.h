#pragma once

#include "spvrt/Check.h"

namespace spvrt::corpus {

/// A file, and what makes it one of the shaders that can be built from that file.
struct Version {
  std::string path;
  /// Those of its manifest, with the command line's. Null for the command line's alone.
  std::shared_ptr<const RoundTripOptions> options;
  /// Each is `NAME=VALUE`.
  std::vector<std::string> defines;
  /// Of a file with several.
  std::optional<ShaderStage> stage;

  bool hasOwnOptions() const { return options || stage; }
  RoundTripOptions optionsOver(const RoundTripOptions &common) const;
  bool operator==(const Version &) const = default;
};

/// One subject of a corpus.
struct Entry : Version {
  /// A relative path that no other entry has, and that does not depend on where the corpus lies.
  std::string name;
  /// What reports add to its path, such as `[TILE=16]`.
  std::string variant;
  /// A second version to compare with, in place of the round trip.
  Version against;
  /// The arguments that stand for its own options, and the files that those have read.
  std::vector<std::string> arguments;
  std::map<std::string, std::string> dependencies;
  /// The place in a manifest that lists it, such as `kernels.toml:7`.
  std::string origin;
  /// The verdict of `input`, if it is known beforehand.
  std::shared_ptr<const Verdict> refusal;

  std::string label() const { return path + variant; }
  bool operator==(const Entry &) const = default;
};

} // namespace spvrt::corpus
