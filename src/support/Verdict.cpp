#include "spvrt/Verdict.h"

#include <algorithm>
#include <array>

namespace spvrt {
namespace {

/// These words are part of the JSON report, so they never change.
constexpr std::pair<Kind, std::string_view> kKindNames[] = {
    {Kind::None, "none"},
    {Kind::UsageError, "usage_error"},
    {Kind::InvalidInput, "invalid_input"},
    {Kind::InvalidForVulkan, "invalid_for_vulkan"},
    {Kind::ImportFailed, "import_failed"},
    {Kind::TransformFailed, "transform_failed"},
    {Kind::ExportFailed, "export_failed"},
    {Kind::InvalidOutput, "invalid_output"},
    {Kind::StructureDiffers, "structure_differs"},
    {Kind::GlslNotEmitted, "glsl_not_emitted"},
    {Kind::InvalidGlsl, "invalid_glsl"},
    {Kind::BitsDiffer, "bits_differ"},
    {Kind::RoundingDiffers, "rounding_differs"},
    {Kind::ProvedButDiffers, "proved_but_differs"},
    {Kind::MissingEntryPoint, "missing_entry_point"},
    {Kind::ExpectationMissed, "expectation_missed"},
    {Kind::OriginalMissesExpectation, "original_misses_expectation"},
    {Kind::NoOutput, "no_output"},
    {Kind::NothingWritten, "nothing_written"},
    {Kind::NotRepeatable, "not_repeatable"},
    {Kind::LoopsCutShort, "loops_cut_short"},
    {Kind::Refused, "refused"},
    {Kind::ShaderFault, "shader_fault"},
    {Kind::Race, "race"},
    {Kind::UndefinedResult, "undefined_result"},
    {Kind::DriverRounding, "driver_rounding"},
    {Kind::NoReference, "no_reference"},
    {Kind::OutOfBounds, "out_of_bounds"},
    {Kind::DoesNotEnd, "does_not_end"},
    {Kind::FewCleanLaunches, "few_clean_launches"},
    {Kind::ChangedCodeNotRun, "changed_code_not_run"},
    {Kind::LowCoverage, "low_coverage"},
    {Kind::SingleInvocation, "single_invocation"},
    {Kind::NoFiniteValues, "no_finite_values"},
    {Kind::RacesNotSought, "races_not_sought"},
    {Kind::InputNotVaried, "input_not_varied"},
    {Kind::InterfaceDiffers, "interface_differs"},
    {Kind::WeakerSynchronization, "weaker_synchronization"},
    {Kind::Crashed, "crashed"},
    {Kind::TimedOut, "timed_out"},
    {Kind::OutOfMemory, "out_of_memory"},
    {Kind::Killed, "killed"},
    {Kind::TurnedOff, "turned_off"},
    {Kind::NeedsOtherCheck, "needs_other_check"},
    {Kind::NotApplicable, "not_applicable"},
    {Kind::NotProved, "not_proved"},
    {Kind::NoShader, "no_shader"},
    {Kind::MissingFeature, "missing_feature"},
    {Kind::Unsupported, "unsupported"},
    {Kind::Unpaired, "unpaired"},
};
static_assert(std::size(kKindNames) == static_cast<size_t>(Kind::Unpaired) + 1);

constexpr std::array kWorstFirst{Status::Fail, Status::Inconclusive, Status::Skipped, Status::Pass};

} // namespace

std::string_view toString(Kind kind) {
  return std::ranges::find(kKindNames, kind, [](auto &row) { return row.first; })->second;
}

std::optional<Kind> parseKind(std::string_view name) {
  const auto *found = std::ranges::find(kKindNames, name, [](auto &row) { return row.second; });
  return found == std::end(kKindNames) ? std::nullopt : std::optional(found->first);
}

std::optional<Status> parseStatus(std::string_view name) {
  const auto *found = std::ranges::find(kWorstFirst, name, [](Status s) { return toString(s); });
  return found == kWorstFirst.end() ? std::nullopt : std::optional(*found);
}

bool isWorse(Status status, Status other) {
  return std::ranges::find(kWorstFirst, status) < std::ranges::find(kWorstFirst, other);
}

} // namespace spvrt
