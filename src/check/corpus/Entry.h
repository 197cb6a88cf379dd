#pragma once

#include "check/capture/Use.h"
#include "spvrt/Check.h"

namespace spvrt::corpus {

/// An option, and then its value unless it is a flag.
using Argument = std::vector<std::string>;

/// A module of a Fossilize archive, as one of its pipelines uses it.
struct Archived {
  uint64_t offset = 0;
  capture::Settings settings;
};

/// A file, and what makes it one of the shaders that can be built from that file.
struct ShaderFile {
  std::string path;
  /// Those of its manifest, with the command line's. Null for the command line's alone.
  std::shared_ptr<const RoundTripOptions> options;
  /// Each is `NAME=VALUE`.
  std::vector<std::string> defines;
  /// Of a file with several.
  std::optional<ShaderStage> stage;
  /// What stands for its manifest's input options on a command line.
  std::vector<Argument> manifestArguments;
  /// The place in a manifest that lists it, such as `kernels.toml:7`.
  std::string origin;
  /// The overrides that it shares with all shaders of its manifest.
  std::set<std::string> defaultOverrides;

  /// Of a file with several, as `--module` names it.
  std::string module;
  std::shared_ptr<const Archived> archived;

  /// The bytes of its file, or of its module in an archive.
  Result<std::string> read() const;
  /// Of those bytes, or "".
  std::string digest() const;
  bool hasOwnOptions() const { return options || stage || !module.empty(); }
  RoundTripOptions optionsOver(const RoundTripOptions &common) const;
  /// All that a command needs to read it, besides the common options.
  std::vector<Argument> inputArguments() const;
  bool operator==(const ShaderFile &) const = default;
};

/// One subject of a corpus.
struct Entry : ShaderFile {
  /// A relative path that no other entry has, and that does not depend on where the corpus lies.
  std::string name;
  /// What reports add to its path, such as `[TILE=16]`.
  std::string variant;
  /// A second version to compare with, in place of the round trip.
  ShaderFile against;
  /// What stands for its manifests' options of a run, and the files that any options have read.
  std::vector<Argument> runArguments;
  std::map<std::string, std::string> dependencies;
  /// The verdict of `input`, if it is known beforehand.
  std::shared_ptr<const Verdict> refusal;

  std::string label() const { return path + variant; }
  /// The name of its SPIR-V in a folder of modules. All uses of one binary have the same.
  std::string nameOfModule() const;
  /// What a command needs besides the common options to check it.
  std::vector<std::string> ownOptions() const;
  /// Those and its files, or nothing if its path is enough.
  std::vector<std::string> arguments() const;
  bool operator==(const Entry &) const = default;
};

} // namespace spvrt::corpus
