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

/// What a user may decide about a generated run. The rest follows from the module.
struct Inputs {
  /// The same seed gives the same inputs on every machine.
  uint64_t seed = 1;
  /// Workgroups in x, y and z.
  std::optional<std::array<uint32_t, 3>> dispatch;
  /// Width and height of render targets and images.
  std::optional<std::array<uint32_t, 2>> imageSize;
  /// Values as text, such as `2.5` or `true`, by the constant's id or name.
  std::map<std::string, std::string> specializations;
  /// Raw bytes or a .npy file, by `SET.BINDING`, by the name of the block or its variable, or for
  /// `push` or `record`.
  std::map<std::string, std::string> buffers;
  /// Numbers, separated by commas, by the name of a block's member, such as `p.rows`.
  std::map<std::string, std::string> members;
  /// The elements of a buffer's runtime array, by the keys of `buffers`.
  std::map<std::string, uint64_t> lengths;
  /// The one launch to run, as a verdict names it. Empty for all.
  std::string fill;
  /// Generated floats are finite and of moderate size. A comparison sets it, see `extremeFloats`.
  bool wellScaled = false;
  /// These inputs are for many shaders, so one that a shader has no place for is no error.
  bool mayNotFit = false;
};

struct Options {
  /// Empty for every entry point of the original.
  std::string entryPoint;
  Inputs inputs;
  /// For compiling one pipeline, and again for one submission.
  double timeoutSeconds = 20;
  /// Part of a device's name, or its index. Empty for the best device.
  std::string device;
  /// Where to save pictures. Empty for nowhere.
  std::filesystem::path keep;
  /// If set, floats at most this far apart count as equal, and so do any two NaNs.
  std::optional<uint64_t> toleranceUlps;
  /// Runs under the Khronos validation layer, whose errors make a verdict inconclusive.
  bool validationLayer = false;
  /// The most launches to search for a difference between two programs. 0 turns the search off.
  uint32_t launches = 500;
  /// Compares the bits of NaNs also on launches that feed NaNs in.
  bool exactNans = false;
  /// Keeps the driver from fusing and reordering float operations, from the start.
  bool pinFloats = false;
  /// The percentage of either version's blocks below which a pass becomes inconclusive.
  double minCoverage = 0;
  /// If either is set, floats are equal if |a - b| <= absolute + relative * |a|, as are two NaNs.
  std::optional<double> absoluteTolerance, relativeTolerance;
  /// Under a tolerance and across devices, generated floats are well scaled unless this is set.
  bool extremeFloats = false;
  /// The device for the candidates, named like `device`. Empty for the same one.
  std::string againstDevice;

  bool hasTolerance() const { return toleranceUlps || absoluteTolerance || relativeTolerance; }
};

/// How a second version relates to the original, and so how hard a difference is searched for.
enum class Likeness : uint8_t {
  Changed,
  /// It went through GLSL, and gets a tenth of the launches.
  Recompiled,
  /// `diff` finds no difference, so any clean launch will do.
  SameProgram,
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
