#include "check/qualify/Phases.h"

#include "check/corpus/Discover.h"
#include "run/amber/Script.h"
#include "support/Process.h"

#include <algorithm>

namespace spvrt::qualify {
namespace {

namespace fs = std::filesystem;
using corpus::Entry;

/// Two drivers may each be as far from the exact value as Vulkan lets `sin` be, which is 2^-11.
constexpr double kToleranceAcrossDevices = 1e-3;

enum class Risk : uint8_t { Compute, Graphics, Tessellation, Mesh, Rays };
constexpr std::array kRiskNames{"compute", "graphics", "tessellation", "mesh", "rays"};

Risk riskOf(ShaderStage stage) {
  using enum ShaderStage;
  switch (stage) {
  case Compute:
    return Risk::Compute;
  case Vertex:
  case Fragment:
    return Risk::Graphics;
  case TessControl:
  case TessEvaluation:
  case Geometry:
    return Risk::Tessellation;
  case Task:
  case Mesh:
    return Risk::Mesh;
  default:
    return Risk::Rays;
  }
}

Risk riskOf(const Subject &subject) {
  Risk risk = Risk::Compute;
  for (ShaderStage stage : subject.stages)
    risk = std::max(risk, riskOf(stage));
  return risk;
}

Entry againstLavapipe(Entry entry, const RoundTripOptions &common) {
  auto options = std::make_shared<RoundTripOptions>(entry.options ? *entry.options : common);
  run::Options &run = options->run;
  run.againstDevice = "lavapipe";
  entry.runArguments.push_back({"--against-device", run.againstDevice});
  if (!run.toleranceUlps && !run.absoluteTolerance && !run.relativeTolerance) {
    run.absoluteTolerance = run.relativeTolerance = kToleranceAcrossDevices;
    for (const char *option : {"--atol", "--rtol"})
      entry.runArguments.push_back({option, std::to_string(kToleranceAcrossDevices)});
  }
  entry.options = std::move(options);
  entry.against = static_cast<const corpus::ShaderFile &>(entry);
  return entry;
}

Result<std::vector<Subject>> findIn(const fs::path &folder, const run::Options &run,
                                    Demand demand) {
  auto options = std::make_shared<RoundTripOptions>(RoundTripOptions{.run = run});
  options->run.inputs.mayNotFit = true;
  Result<corpus::Entries> found = corpus::discover(std::array{folder.string()}, {options->input});
  if (!found)
    return found.error();
  std::vector<Subject> subjects;
  for (Entry entry : found->all()) {
    entry.options = options;
    subjects.push_back({std::move(entry), demand});
  }
  return subjects;
}

} // namespace

Result<OwnShaders> OwnShaders::find(const run::Options &options) {
  fs::path root = currentExecutable().parent_path().parent_path() / "share/spv-roundtrip";
  // What the pairs must show holds for the default comparison only.
  run::Options forPairs{.timeoutSeconds = options.timeoutSeconds,
                        .device = options.device,
                        .validationLayer = options.validationLayer};
  OwnShaders own;
  std::vector<Subject> versions;
  for (auto [folder, list] : {std::pair("gallery", &own.gallery),
                              {"kinds", &own.gallery},
                              {"pairs", &versions},
                              {"kernels", &versions},
                              {"hazards", &own.hazards}}) {
    auto found = findIn(root / folder, list == &versions ? forPairs : options,
                        list == &own.gallery ? Demand::Passes : Demand::Runs);
    if (!found)
      return found.error();
    list->insert(list->end(), found->begin(), found->end());
  }
  // A folder has an `original`, and versions of it. Those called `same-*` equal it.
  for (Subject &subject : versions) {
    Entry &entry = subject.entry;
    fs::path path = entry.path;
    if (path.stem() == "original")
      continue;
    entry.against = static_cast<const corpus::ShaderFile &>(entry);
    entry.path = path.parent_path() / ("original" + path.extension().string());
    entry.variant = "[" + path.stem().string() + "]";
    (path.stem().string().starts_with("same-") ? own.equalPairs : own.unequalPairs)
        .push_back(std::move(subject));
  }
  return own;
}

std::vector<Phase> planPhases(std::span<const Subject> subjects, const OwnShaders &own,
                              const RoundTripOptions &common, bool hasLavapipe) {
  using enum Phase::Type;
  std::vector<Phase> phases;
  for (size_t level = 0; level < kRiskNames.size(); ++level) {
    std::string name = kRiskNames[level];
    Phase trip{name, RoundTrip}, across{name + "-lavapipe", AgainstLavapipe};
    for (const Subject &subject : subjects) {
      if (riskOf(subject) != Risk(level))
        continue;
      trip.subjects.push_back(subject);
      if (hasLavapipe && !amber::isScript(subject.entry.path, ""))
        across.subjects.push_back({againstLavapipe(subject.entry, common)});
    }
    phases.insert(phases.end(), {std::move(trip), std::move(across)});
    // No pair has a stage of more risk.
    if (Risk(level) == Risk::Tessellation)
      phases.insert(phases.end(), {{"equal-pairs", EqualPairs, own.equalPairs},
                                   {"unequal-pairs", UnequalPairs, own.unequalPairs}});
  }
  phases.push_back({"hazards", RoundTrip, own.hazards});
  std::erase_if(phases, [](const Phase &phase) { return phase.subjects.empty(); });
  return phases;
}

} // namespace spvrt::qualify
