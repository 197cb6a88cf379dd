#pragma once

#include "check/capture/Use.h"

#include <nlohmann/json.hpp>

// What the layer tells `capture`. Each process of the program appends its events to one file as
// they happen, a line of JSON each, so that nothing is lost when it ends without warning.

namespace spvrt::capture {

constexpr const char *kLayerName = "VK_LAYER_SPVRT_capture";
/// The variables that give the layer the journal, and the folder to save to or to replace from.
constexpr const char *kJournalVariable = "SPVRT_CAPTURE_JOURNAL";
constexpr const char *kSaveVariable = "SPVRT_CAPTURE_SAVE";
constexpr const char *kReplaceVariable = "SPVRT_CAPTURE_REPLACE";

/// What is not known is empty.
struct Launch {
  /// Workgroups or rays in x, y and z; vertices and instances; and the push constants.
  std::vector<uint32_t> dispatch, draw, push;
};

struct Event {
  enum class Kind : uint8_t {
    Saved,
    Used,
    Launched,
    /// By other words, and by the same.
    Replaced,
    ReplacedByEqual,
    /// It was not saved, or not replaced.
    Missed,
  };
  Kind kind = Kind::Saved;
  /// The name of the module. For a shader that came without SPIR-V, anything that tells it apart.
  std::string module;
  Use use;
  Launch launch;
  /// Why it was missed.
  std::string reason;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Use, entryPoint, constants, subgroupSize)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Launch, dispatch, draw, push)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Event, kind, module, use, launch, reason)

} // namespace spvrt::capture
