#pragma once

#include "support/Status.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace spvrt::run {

/// How much a run showed.
struct Evidence {
  /// Sets of inputs on which both versions were run and compared.
  uint32_t fills = 0;
  /// The most 32-bit words that the original changed in one fill.
  uint64_t wordsWritten = 0;
  /// Of the blocks in the functions that the entry point can call. Both 0 if not measured.
  uint32_t blocksExecuted = 0;
  uint32_t blocksTotal = 0;
  /// Fills that could not be used, each with its cause, and other limits of the verdict.
  std::vector<std::string> notes;
};

/// The first place at which two runs differ, and how much differs in all.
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
};

/// Whether one candidate gives the original's bits.
struct Verdict {
  Status status = Status::Skipped;
  /// One line. Empty only for a pass.
  std::string reason;
  /// Empty if no device was asked.
  std::string device, driver;
  Evidence evidence;
  std::optional<Difference> difference;
  /// The PNG files that were saved in `Options::keep`.
  std::vector<std::string> pictures;
};

/// The evidence in a few words, such as `256 words written, 7 of 7 blocks, 6 fills`.
std::string summary(const Verdict &verdict);

/// The JSON object of a report's check: `status`, `reason` and the other fields of `verdict`.
std::string toJson(const Verdict &verdict);

/// The named checks of one shader.
struct Checks {
  std::string path;
  std::vector<std::pair<std::string, Verdict>> verdicts;
};

/// A line for each check, below the shader's path.
std::string toText(const Checks &checks);

/// A whole report, in the form that the main job writes.
std::string toJson(const std::vector<Checks> &shaders);

} // namespace spvrt::run
