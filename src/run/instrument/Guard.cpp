#include "run/instrument/Guard.h"

#include "run/instrument/Marks.h"
#include "run/instrument/Rewrites.h"
#include "support/Format.h"

#include <algorithm>
#include <cmath>

namespace spvrt::instrument {
namespace {

/// Races are not sought on a launch whose shadow records would take more.
constexpr uint64_t kMostShadowBytes = 96 << 20;

} // namespace

void Guard::addBuffers(plan::Plan &plan, const plan::Form &form, plan::Start start,
                       double rays) const {
  // A stray address is sent to the start of the addressable memory, so there must be some.
  plan.resources.push_back(
      {.name = "the instrumented copy's place for stray accesses",
       .addressable = layout.followsAddresses &&
                      std::ranges::none_of(plan.resources, &plan::Resource::addressable)});
  plan::Resource report{.name = "the instrumented copy's report", .observed = true};
  report.data.resize(
      size_t{setting.firstCoverageWord() + (layout.blocks + layout.decisions) / 32 + 1} * 4);
  auto put = [&](uint32_t place, uint64_t value, uint32_t bits = 32) {
    plan::writeBits(report.data.edit(), place * 32, bits, value);
  };
  put(slot::kBudget, form.budget);
  put(slot::kTotalBudget, std::min<uint64_t>(form.totalBudget / slot::kIterationUnit, UINT32_MAX));
  put(slot::kStart, word(start));
  put(slot::kUndefined, static_cast<uint32_t>(form.undefinedResult.value_or(0)));
  if (form.noise)
    put(slot::kNoise, packed(*form.noise));
  for (uint32_t object : layout.marked) {
    put(slot::marksBase(object), report.data.size() / 4);
    size_t bytes = plan.resources[setting.bindings[object].elements[0].resource].data.size();
    report.data.resize(report.data.size() + 4 * Marks::wordsFor(bytes));
  }

  if (form.watch)
    for (auto [place, value] : watchSlots(*form.watch, plan, setting))
      put(place, value);

  uint64_t addressed = 0;
  for (uint32_t index = 0; index < plan.resources.size(); ++index)
    if (const plan::Resource &resource = plan.resources[index]; resource.addressable) {
      if (addressed == 0)
        put(slot::kLowAddress, portableAddress(index, 0), 64);
      put(slot::kHighAddress, portableAddress(index, resource.data.size()), 64);
      report.addresses = {slot::kLowAddress * 4, slot::kHighAddress * 4};
      addressed += plan::addressSpan(resource);
    }

  double records = 0;
  for (auto [object, bytes] : layout.recordBytes) {
    put(slot::shadowBase(object), static_cast<uint64_t>(std::min(records, 0x1p28)));
    if (object == setting.addressedObject())
      records += std::ceil(static_cast<double>(addressed) / bytes);
    else
      records +=
          std::ceil(static_cast<double>(
                        plan.resources[setting.bindings[object].elements[0].resource].data.size()) /
                    bytes);
  }
  // No shadow buffer stands for a launch that is too large for one.
  double bytes = records * layout.recordWords * 4;
  bool fits = bytes <= kMostShadowBytes;
  plan::Resource shadow{.name = "the instrumented copy's shadow memory",
                        .data = plan::Bytes(4),
                        .zeros = fits ? static_cast<uint32_t>(bytes) : 0};

  if (layout.countsCalls)
    shadow.zeros = static_cast<uint32_t>(std::min(rays * 4, 0x1p30));

  for (auto [binding, resource] :
       {std::pair(setting.shadowBinding, &shadow), std::pair(setting.reportBinding, &report)}) {
    plan.pipelines[pipeline].bindings.push_back(
        {.binding = binding,
         .stages = VkShaderStageFlags(stage),
         .elements = {{.resource = static_cast<uint32_t>(plan.resources.size())}}});
    plan.resources.push_back(std::move(*resource));
  }
  if (stage != VK_SHADER_STAGE_COMPUTE_BIT && !(stage & plan::kRayStages))
    plan.features.emplace_back(stage == VK_SHADER_STAGE_FRAGMENT_BIT
                                   ? "fragmentStoresAndAtomics"
                                   : "vertexPipelineStoresAndAtomics");
}

plan::Profile Guard::readReport(const plan::Plan &plan, const plan::Outcome &outcome, size_t end,
                                uint32_t budget) const {
  auto word = [&](size_t place) { return plan::wordAt(outcome.contents[end - 1], place * 4); };
  plan::Profile profile{.iterations = word(slot::kIterations),
                        .totalIterations =
                            uint64_t{word(slot::kTotalIterations)} * slot::kIterationUnit,
                        .writer = word(slot::kWriter),
                        .overrunAt = word(slot::kOverrun),
                        .conflicting = word(slot::kConflicting) & ~slot::kConflictingWrites};
  for (size_t point = 0; point < layout.blocks + layout.decisions; ++point)
    (point < layout.blocks ? profile.coverage.blocks : profile.coverage.decisions)
        .push_back(word(setting.firstCoverageWord() + point / 32) >> point % 32 & 1);
  for (uint32_t object : layout.marked) {
    uint32_t resource = setting.bindings[object].elements[0].resource;
    Words &marks = profile.accessed[resource].marks;
    marks.resize(Marks::wordsFor(plan.resources[resource].data.size()));
    for (size_t index = 0, first = word(slot::marksBase(object)); index < marks.size(); ++index)
      marks[index] = word(first + index);
  }
  for (uint32_t object = 0; object < setting.bindings.size(); ++object)
    for (const plan::Descriptor &element : setting.bindings[object].elements)
      if (uint32_t bytes = word(slot::neededBytes(object));
          bytes != 0 && bytes > plan.resources[element.resource].data.size())
        profile.neededBytes[element.resource] = bytes;

  if (word(slot::kContenders) > 1)
    profile.unordered = layout.ordered.rangesIn(plan, setting.bindings);
  if (setting.marksDecisions)
    profile.activeInvocations = word(slot::kActive);
  profile.mayMissRaces = layout.readsShadowed;

  bool hasShadow = plan.resources[end - 2].zeros != 0;
  if (!setting.hidesRaces.empty() && setting.mayRace)
    profile.blindSpot = {setting.hidesRaces};
  else if (!hasShadow && !layout.recordBytes.empty())
    profile.blindSpot = {"races are not sought on so large a launch"};
  else if (!layout.hidesSomeRaces.empty() && setting.mayRace)
    profile.blindSpot = {layout.hidesSomeRaces, false};

  // What an invocation does after it has given up is not the shader's doing.
  if (profile.iterations > budget)
    profile.faults[Kind::DoesNotEnd] = {
        formatted("an invocation takes more than {} loop iterations", budget)};
  else if (word(slot::kBudget) == 0 || word(slot::kTotalIterations) > word(slot::kTotalBudget))
    profile.faults[Kind::DoesNotEnd] = {
        "its invocations together take more loop iterations than fit in one submission"};
  else
    for (uint32_t which = 0; which < slot::kPoison - slot::kFaults; ++which)
      if (auto found = layout.faults.find(word(slot::kFaults + which));
          found != layout.faults.end() && (hasShadow || found->second.first != Kind::Race))
        profile.faults.insert(found->second);
  if (auto found = layout.faults.find(word(slot::kPoison)); found != layout.faults.end())
    profile.poison = found->second.second;
  return profile;
}

} // namespace spvrt::instrument
