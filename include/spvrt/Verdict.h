#pragma once

#include "spvrt/Core.h"

#include <array>
#include <map>
#include <set>

// The answer of one check. Code decides by its status, kind and evidence, never by its reason.

namespace spvrt {

/// The outcome of one check. Only `Pass` is evidence that something is right.
enum class Status : uint8_t { Pass, Fail, Inconclusive, Skipped };

/// The spelling used on the terminal and in reports.
constexpr std::string_view toString(Status status) {
  switch (status) {
  case Status::Pass:
    return "pass";
  case Status::Fail:
    return "fail";
  case Status::Inconclusive:
    return "inconclusive";
  case Status::Skipped:
    break;
  }
  return "skipped";
}

/// Why a check did not pass. docs/verdicts.md explains each.
enum class Kind : uint8_t {
  None,
  // Translating
  UsageError,
  InvalidInput,
  /// The input is valid SPIR-V, and breaks a rule of Vulkan. The other checks go on.
  InvalidForVulkan,
  ImportFailed,
  TransformFailed,
  ExportFailed,
  InvalidOutput,
  StructureDiffers,
  GlslNotEmitted,
  InvalidGlsl,
  // Running
  BitsDiffer,
  /// Outputs differ, but by no more than errors of rounding in the original explain.
  RoundingDiffers,
  ProvedButDiffers,
  MissingEntryPoint,
  ExpectationMissed,
  OriginalMissesExpectation,
  NoOutput,
  NothingWritten,
  NotRepeatable,
  LoopsCutShort,
  Refused,
  ShaderFault,
  Race,
  UndefinedResult,
  DriverRounding,
  NoReference,
  OutOfBounds,
  DoesNotEnd,
  FewCleanLaunches,
  ChangedCodeNotRun,
  LowCoverage,
  SingleInvocation,
  NoFiniteValues,
  RacesNotSought,
  InputNotVaried,
  InterfaceDiffers,
  WeakerSynchronization,
  // Limits of a process
  Crashed,
  TimedOut,
  OutOfMemory,
  /// Another program, or the system, killed the process that made the check.
  Killed,
  // Not made
  TurnedOff,
  NeedsOtherCheck,
  NotApplicable,
  NotProved,
  NoShader,
  MissingFeature,
  Unsupported,
  /// Only one of two folders has the file.
  Unpaired,
};

/// The spelling in reports, such as `bits_differ`.
std::string_view toString(Kind kind);
std::optional<Kind> parseKind(std::string_view name);
std::optional<Status> parseStatus(std::string_view name);

/// The order in which one verdict stands for several: fail, inconclusive, skipped, pass.
bool isWorse(Status status, Status other);

/// What happened when pass pipelines were run on a module.
struct PassEffects {
  /// Whether the module that came out of any pipeline differs from the one that went in.
  bool changed = false;
  /// The guards that altered what the passes saw, by their names in docs/passes.md.
  std::set<std::string> guards;
};

/// What a proof that the second version refines the original says, and what it rests on.
struct ProofScope {
  /// Each in a few words.
  std::vector<std::string> assumptions;
  /// It answers all that was asked, so no search is needed. Not so if it holds only at values of
  /// specialization constants that the user has not given, or if NaNs or devices are compared.
  bool settles = false;
  /// False if the original writes nothing and has no effect, so that anything like it is proved.
  bool hasOutput = true;
};

/// A line of source that a verdict points at.
struct SourceLine {
  enum class Role : uint8_t {
    /// Its code has no equal in the other version, and ran on the launch that failed.
    Changed,
    /// It wrote the word that differs.
    Store,
    /// The version left that word unwritten, so there is no file and no line.
    Unwritten,
    /// It goes out of bounds, takes part in a race, or has no defined result.
    Fault,
    /// No clean launch entered a block that starts on it, or tested the change in it.
    Unreached,
    /// `diff` finds a difference in it.
    Differs,
    /// The compiler or the validator rejects it.
    Error,
    /// The prover can follow both versions up to it, and no further.
    Parting,
  };
  Role role = Role::Changed;
  bool isInSecondVersion = false;
  std::string file;
  /// From 1.
  uint32_t number = 0;
  /// Without its indentation. Empty if the source is not at hand.
  std::string text;
  /// The file is one that this tool made, such as `output.glsl`.
  bool isGenerated = false;

  std::string place() const { return file + ":" + std::to_string(number); }
};

namespace run {

/// How much of a line's code ran, as bits.
enum class Reach : uint8_t { Missed = 1, Ran = 2, Partly = 3 };

/// How much a run showed.
struct Evidence {
  /// All launches that were tried.
  uint32_t launches = 0;
  /// The clean ones, on which both versions were run and compared.
  uint32_t fills = 0;
  /// Those on which the original has no one right result, by its gravest fault.
  std::map<Kind, uint32_t> unclean;
  /// The most 32-bit words that the original changed in one launch.
  uint64_t wordsWritten = 0;
  /// Only launches of one invocation were clean, though the shader can have more.
  bool isSingleInvocation = false;
  /// Those of the clean launches, in ascending order, if the shader can observe subgroups.
  std::vector<uint32_t> subgroupSizes;
  /// A launch was lost to a timeout or to the loss of the device, so another run may show more.
  bool wasDisturbed = false;
  /// The outputs that differed by rounding on some launch.
  std::vector<std::string> roundedOutputs;
  /// Launches that could not be used, each with its cause, and other limits of the verdict.
  std::vector<std::string> notes;

  /// Of the blocks in the functions that the entry point can call. Both 0 if not measured.
  uint32_t blocksExecuted = 0;
  uint32_t blocksTotal = 0;
  /// Of the second version. Both 0 if it is the same program, or was not measured.
  uint32_t secondBlocksExecuted = 0;
  uint32_t secondBlocksTotal = 0;
  /// The blocks of both versions that hold changed code, and those in which all of it was tested.
  uint32_t changedBlocksExecuted = 0;
  uint32_t changedBlocksTotal = 0;
  /// For each version, whether a clean launch entered each block, by the id of its label.
  std::array<std::map<uint32_t, bool>, 2> blocks;
  /// The blocks that none entered, if their lines were looked up.
  std::optional<std::vector<SourceLine>> unreached;
  /// By file and line.
  std::map<std::string, std::map<uint32_t, Reach>> coverage;

  /// Whether a pass of an unchanged program on this evidence leaves much of it untested.
  bool isThin() const {
    return secondBlocksTotal == 0 && (2 * blocksExecuted < blocksTotal || isSingleInvocation);
  }
};

/// The first place at which two runs differ, and how much differs in all. Where some outputs differ
/// by more than rounding, it tells only of those.
struct Difference {
  std::string resource;
  /// A member, such as `items[3].x`, or a pixel.
  std::string place;
  /// In hexadecimal.
  std::string beforeBits, afterBits;
  /// As numbers of the member's type.
  std::string before, after;
  /// For two floats, neither of them NaN.
  std::optional<uint64_t> ulps;
  uint64_t wordsDiffering = 0;
  /// Those among them that hold a NaN in both runs.
  uint64_t wordsDifferingInNanBits = 0;
  uint64_t seed = 0;
  /// The name of the set of inputs.
  std::string fill;
  /// The largest errors among the finite floats of the launch. 0 if none of them differs.
  double largestAbsolute = 0, largestRelative = 0;
  uint64_t largestUlps = 0;
  /// Those floats by their error: element k counts those whose distance in ULPs has k binary
  /// digits.
  std::vector<uint64_t> ulpsHistogram;
  /// False if that version has left the place as it was before the launch.
  bool isWrittenBefore = true, isWrittenAfter = true;
  /// It shows only on extreme floats, or where the original's result is not finite.
  bool isOutOfRange = false;
  /// The outputs of the launch, each judged by itself. All empty if rounding was not looked into.
  std::vector<std::string> differentOutputs, roundedOutputs, sameOutputs;

  bool operator==(const Difference &) const = default;
};

/// What one version did on the launch that a verdict is about. Instructions are counted from 1.
struct Trace {
  /// The ids of the labels that it entered.
  std::vector<uint32_t> blocks;
  /// The last instruction to write the word that differs, or 0 if none did. Not set if unknown.
  std::optional<uint32_t> store;
  /// The instruction that made the launch unclean and, in a race, the other access.
  std::vector<uint32_t> faults;
  /// The changed instructions that keep the verdict from being a pass, or a proof.
  std::vector<uint32_t> suspects;
};

/// Where a failure begins in a pass pipeline.
struct WrongPass {
  std::string name;
  /// Counted from 1; 0 if the check fails without any pass too.
  size_t number = 0;
  size_t count = 0;
};

/// What GLSL made straight from the original does, where that of the round trip fails.
enum class OriginalGlsl : uint8_t { Unknown, Passes, FailsTheSameWay, FailsOtherwise };

struct Verdict {
  Status status = Status::Skipped;
  /// `None` only for a pass.
  Kind kind = Kind::None;
  /// For people. Empty only for a pass; its first line stands alone.
  std::string reason;
  /// What the user could do to settle it, or nothing.
  std::string advice;
  std::vector<SourceLine> lines;

  /// Empty if no device was asked.
  std::string device, driver;
  /// Where the second version ran, if on another device.
  std::string againstDevice, againstDriver;
  Evidence evidence;
  std::optional<Difference> difference;
  /// The arguments that repeat the launch on which it failed.
  std::vector<std::string> repeatOptions;
  /// Of the original and of the second version.
  std::array<Trace, 2> traces;
  /// The PNG files that were saved in `Options::keep`, and the .npy files of a failure.
  std::vector<std::string> pictures, arrays;

  std::optional<WrongPass> wrongPass;
  std::optional<OriginalGlsl> originalGlsl;
  /// The difference that GLSL of the original shows, if it fails otherwise.
  std::optional<Difference> originalDifference;
  /// Only in the `mlir` check, after passes.
  std::optional<PassEffects> passEffects;
  /// Only in the `mlir` check, after passes or SCF: the result is still the same program.
  bool isSameProgram = false;
  /// Only where `proof` or `glsl_proof` passes.
  std::optional<ProofScope> proof;
  /// Only where they do not: the outputs that may differ.
  std::vector<std::string> openOutputs;

  static Verdict pass() { return {.status = Status::Pass}; }
  static Verdict fail(Kind kind, std::string reason) {
    return {Status::Fail, kind, std::move(reason)};
  }
  static Verdict inconclusive(Kind kind, std::string reason, std::string advice = {}) {
    return {Status::Inconclusive, kind, std::move(reason), std::move(advice)};
  }
  static Verdict skipped(Kind kind, std::string reason) {
    return {Status::Skipped, kind, std::move(reason)};
  }

  bool passed() const { return status == Status::Pass; }
  bool failed() const { return status == Status::Fail; }
};

} // namespace run

using run::Verdict;

} // namespace spvrt
