#pragma once

#include "spvrt/Verdict.h"

#include <array>
#include <filesystem>
#include <map>
#include <memory>

// Do two versions of a shader give the same bits on Vulkan? Drivers are loaded only by a child
// process, so that their crashes and hangs become verdicts.

namespace spvrt::cpu {
/// How a shader gets to the CPU: through LLVM's JIT, or as C++.
enum class Path : uint8_t { Llvm, Cpp };
} // namespace spvrt::cpu

namespace spvrt::run {

using Grid = std::array<uint32_t, 3>;
using ImageSize = std::array<uint32_t, 2>;
using DrawSize = std::array<uint32_t, 2>;
template <typename T>
using ByName = std::map<std::string, T>;

// NOLINTBEGIN(bugprone-macro-parentheses)

/// What a user may decide about a generated run, as RunOptions.def lists it. The rest follows from
/// the module.
struct Inputs {
#define SPVRT_INPUT(type, member, usual, ...) type member = usual;
#define SPVRT_OPTION(...)
#include "spvrt/RunOptions.def"

  /// Generated floats are finite and of moderate size. A comparison sets it, see `extremeFloats`.
  bool wellScaled = false;
  /// These inputs are for many shaders, so one that a shader has no place for is no error.
  bool mayNotFit = false;
};

/// With the other options that RunOptions.def lists.
struct Options {
  /// Empty for every entry point of the original.
  std::string entryPoint;
  Inputs inputs;
  /// Where to save pictures. Empty for nowhere.
  std::filesystem::path keep;

#define SPVRT_INPUT(...)
#define SPVRT_OPTION(type, member, usual, ...) type member = usual;
#include "spvrt/RunOptions.def"

  // NOLINTEND(bugprone-macro-parentheses)

  bool hasTolerance() const { return toleranceUlps || absoluteTolerance || relativeTolerance; }
};

/// How a second version relates to the original, and so how hard a difference is searched for.
enum class Likeness : uint8_t {
  Changed,
  /// It went through GLSL, and gets a tenth of the launches.
  Recompiled,
  /// `diff` finds no difference, so any clean launch will do.
  SameProgram,
  /// It is proved to refine the original, so the fills only check the driver and the prover.
  Proved,
  /// The same, but the original leaves a value undefined, which the versions may choose apart.
  ProvedWhereDefined,
};

/// A valid module to compare with the original.
struct Candidate {
  /// Names the files that are kept, such as `run` or `glsl_run`.
  std::string name;
  WordSpan words;
  /// Set if the module stands for only this entry point of the original, as emitted GLSL does.
  std::string entryPoint;
  Likeness likeness = Likeness::Changed;
};

class Runner;

/// Keeps the child process from one shader to the next. It is started on first use, and again after
/// a crash. For one thread at a time.
class Session {
public:
  /// `program` is spv-roundtrip-runner, by default the one beside the running executable.
  explicit Session(std::filesystem::path program = {});
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;
  ~Session();

  /// A verdict for each candidate, in order. The original must be valid, and is run once for all.
  ///
  /// Errors: `NoDevice`; `Usage` for an entry point or override that the module has no place for;
  /// `System` if the runner cannot be started or a picture cannot be saved.
  Result<std::vector<Verdict>> compare(WordSpan original, std::span<const Candidate> candidates,
                                       const Options &options);

  Runner &runner() { return *child; }
  /// The one for `Options::againstDevice`.
  Runner &secondRunner() { return *secondChild; }

private:
  std::unique_ptr<Runner> child, secondChild;
};

} // namespace spvrt::run
