#pragma once

#include "check/qualify/Phases.h"

// What a device has shown in the phases of a qualification.

namespace spvrt::qualify {

/// The version of the JSON form. Fields may be added without changing it.
constexpr int kVersion = 1;

/// A verdict that someone should look at.
struct Finding {
  enum class Type : uint8_t {
    /// A run failed, or an unequal pair passed.
    Failure,
    /// The driver crashed, timed out, lost the device or refused a call, the validation layer
    /// objected, or a shader's demand was not met.
    Trouble,
    /// The device and lavapipe gave other results, which Vulkan may allow.
    Difference,
  };
  Type type = Type::Failure;
  std::string path, check, reason;
  /// A shell command that makes the check again.
  std::string command;
  /// Relative to the report. Empty for a difference, which takes two devices to show.
  std::string bundle;
};

struct PhaseResult {
  std::string name;
  size_t shaders = 0;
  /// With those of earlier runs whose verdicts were reused.
  double seconds = 0;
  /// By the names of a check that executes and of a status. Pairs have the statuses that they got.
  std::map<std::string, std::map<std::string, size_t>> counts;
  /// Of the `run` checks that did not pass, by the name of the kind.
  std::map<std::string, size_t> kinds;
  std::vector<Finding> findings;

  /// Counts a shader. If it has a finding, that is the last one, and is returned.
  Finding *add(const report::Shader &shader, Phase::Type type, Demand demand);
  size_t count(Status status) const;
};

struct Qualification {
  enum class Outcome : uint8_t { Qualified, Failed, Undecided, Interrupted };

  std::string tool, device, driver, vulkan;
  /// The driver that the device was compared with. Empty if there is no other lavapipe.
  std::string lavapipe;
  std::vector<std::string> options, inputs;
  /// The user's shaders that cannot be read, each with the reason.
  std::map<std::string, std::string> leftOut;
  std::vector<PhaseResult> phases;
  bool isComplete = false;

  Outcome outcome() const;
  /// The last lines for a terminal: the findings, and the outcome with its reason.
  std::string conclusion(const std::filesystem::path &folder) const;

  std::string toJson() const;
  static Result<Qualification> read(const std::filesystem::path &file);
};

/// A line of the table of phases, and the line above them.
std::string toRow(const PhaseResult &phase);
std::string headOfRows();

} // namespace spvrt::qualify
