#pragma once

#include "model/contract/Contract.h"
#include "run/plan/Alternatives.h"
#include "run/plan/Plan.h"

namespace spvrt::plan {

/// The values with which memory starts that Vulkan leaves undefined. No one value can stand for a
/// store that went missing: a maximum, a minimum and a flag each need another.
enum class Start : uint8_t { Usual, Low, High, Lowest };

/// One choice of inputs, with its dispatch or draw. All but these members follows from its source,
/// its number and the seed.
struct Launch {
  enum class Source : uint8_t {
    /// One of the fixed ways to fill the inputs.
    Fill,
    Search,
    /// A searched launch of one invocation, for a dispatched shader whose invocations always race.
    Single,
    /// Inputs of zeros, apart from those that the user sets. It runs only if it is chosen.
    Zero,
  };
  Source source = Source::Fill;
  uint32_t number = 0;
  /// The arguments of the original's step.
  std::array<uint32_t, 4> arguments{};
  uint32_t drawIndex = 0;
  /// A draw covers one pixel only.
  bool isOnePixel = false;
  /// The width and the height of its target, unless they are the usual ones.
  std::optional<run::ImageSize> target;
  /// By BuiltIn, how `harness::FedBuiltIns` changes it.
  std::map<uint32_t, uint32_t> builtIns;
  Start start = Start::Usual;
  /// 0 leaves it to the device.
  uint32_t subgroupSize = 0;
  /// The bits of each parameter. A fill has only those that an assumption names, which come first.
  std::vector<uint64_t> values;
  /// The elements of runtime arrays, by resource, where they are not the usual number.
  std::map<uint32_t, uint64_t> lengths;
  /// Its buffers are only as long as the original and its sizes need them.
  bool hasTightBuffers = false;

  bool operator==(const Launch &) const = default;
};

/// What the user has fixed of the buffers, and how a dispatch can follow that.
struct GivenData {
  /// The resources whose contents were given, and those of which only the length was.
  std::vector<uint32_t> contents, lengths;
  /// Those that end in a runtime array of which neither was.
  std::vector<uint32_t> unsized;
  /// The axes along which the dispatch may change. None if the user has given that too.
  std::array<bool, 3> freeAxes{};

  bool empty() const { return contents.empty() && lengths.empty(); }
};

/// The inputs that are wanted of a launch on which all else is zero.
struct Wish {
  struct Buffer {
    /// `SET.BINDING` or `push`.
    std::string key;
    /// By offset.
    std::map<uint64_t, uint8_t> bytes;
    /// The elements of its runtime array, if they matter.
    std::optional<uint64_t> length;
  };
  std::vector<Buffer> buffers;
  std::optional<run::Grid> dispatch;
};

/// What the execution modes of any version demand.
struct FloatControls {
  bool keepsSignedZeros = false, fixesDenormals = false;
};

class LaunchSource;
class ProgramCache;

/// Launches, with the programs that they are made for.
struct Harness {
  std::shared_ptr<const LaunchSource> launches;
  std::shared_ptr<ProgramCache> programs;
};

/// The launches of one entry point. Version 0 is the original, and the candidates of its job
/// follow. No call affects the result of another.
class LaunchSource {
public:
  virtual ~LaunchSource() = default;

  /// Nothing if the source has no launch of this number.
  virtual std::optional<Launch> launch(Launch::Source source, uint32_t number) const = 0;
  /// The only launch to run, if the user has named one.
  virtual std::optional<Launch> chosenLaunch() const { return std::nullopt; }
  virtual Plan plan(const Launch &launch) const = 0;
  /// Puts into the launch's plan what differs from one version to the next.
  virtual void adapt(Plan &, const Launch &, uint32_t /*version*/) const {}

  /// Whether `adapt` leaves the original's plans as they are.
  virtual bool sharesPlans(uint32_t /*version*/) const { return true; }

  /// Gives a resource of the launch at least so many bytes, if a version may have that many. Any
  /// launch may have about as many as the first fill has needed.
  virtual bool grow(Launch &, uint32_t /*resource*/, uint64_t /*bytes*/, uint32_t /*version*/,
                    uint64_t /*neededByFirstFill*/) const {
    return false;
  }
  /// The launch with `hasTightBuffers`, whose runtime arrays have yet to grow. Nothing if the
  /// length of none is free, or a parameter is 0.
  virtual std::optional<Launch> withTightBuffers(const Launch &) const { return std::nullopt; }
  /// Launches that differ from this one by one smaller number.
  virtual std::vector<Launch> smallerThan(const Launch &) const { return {}; }
  /// The same launch, with the values of all its parameters in `values`.
  virtual Launch spelledOut(const Launch &launch) const { return launch; }
  /// Whether its inputs may hold NaNs, infinities, denormals or the largest floats.
  virtual bool hasExtremeFloats(const Launch &) const { return false; }
  /// The searched launch of this number, with the parameters and the dispatch of `model`.
  virtual std::optional<Launch> like(const Launch & /*model*/, uint32_t /*number*/) const {
    return std::nullopt;
  }
  /// The searched launch of this number, with all bounds at the next of many sizes that the
  /// shader's constants suggest. Nothing once `step` has passed the last.
  virtual std::optional<Launch> sweep(uint32_t /*step*/, uint32_t /*number*/) const {
    return std::nullopt;
  }
  /// The arguments that repeat a launch.
  virtual std::vector<std::string> options(const Launch &) const { return {}; }
  /// What sets a launch apart that those arguments do not spell out, such as `ViewIndex 1`.
  virtual std::vector<std::string> circumstances(const Launch &) const { return {}; }

  virtual std::vector<Alternative> alternatives() const { return {}; }
  /// Nothing if the added inputs break an assumption, or make no valid shader.
  virtual std::optional<Harness> withInputs(const run::Inputs & /*added*/) const {
    return std::nullopt;
  }
  /// What a version reads, and is the same on all launches and under all alternatives.
  virtual std::vector<NamedInput> fixedInputs() const { return {}; }
  /// Which inputs were chosen in place of their defaults, and why.
  virtual std::vector<std::string> notes() const { return {}; }
  /// What the user must give before anything can run, or nothing.
  virtual std::string advice() const { return {}; }
  /// What all launches satisfy. Null if nothing is assumed.
  virtual const model::Premises *premises() const { return nullptr; }

  /// The fill, dispatch, members and lengths that make such a launch when they are added to the
  /// user's inputs, which come first. Nothing if those rule it out.
  virtual std::optional<run::Inputs> grant(const Wish &) const { return std::nullopt; }

  virtual GivenData givenData() const { return {}; }
  /// The launch with at least so many workgroups along an axis, and room for what they write.
  virtual Launch resized(const Launch &launch, size_t /*axis*/, uint32_t /*groups*/) const {
    return launch;
  }

  virtual uint64_t invocations(const Launch &) const { return 1; }
  /// Whether the launch has one invocation, where others have more.
  virtual bool isSingleInvocation(const Launch &) const { return false; }
  /// Whether integers in its blocks steer the shader, so that a search has much to vary.
  virtual bool hasParameters() const { return false; }
  /// The stage of a shader that can tell the size of its subgroups, or else 0.
  virtual VkShaderStageFlags stageWithSubgroups() const { return 0; }
  /// The author of a script may be testing those very bits.
  virtual FloatControls floatControls() const { return {true, true}; }
};

} // namespace spvrt::plan
