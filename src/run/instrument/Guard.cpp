#include "run/instrument/Guard.h"

#include "run/instrument/Shadow.h"
#include "run/instrument/Watcher.h"
#include "support/Format.h"

#include <algorithm>
#include <cmath>

namespace spvrt::instrument {
namespace {

/// Races are not sought on a launch whose shadow records would take more.
constexpr uint64_t kMostShadowBytes = 96 << 20;

} // namespace

void Guard::addBuffers(plan::Plan &plan, const plan::Form &form, double groups,
                       double invocations) const {
  // A stray address is sent to the start of the addressable memory, so there must be some.
  plan.resources.push_back(
      {.name = "the guarded copy's place for stray accesses",
       .addressable = layout.followsAddresses &&
                      std::ranges::none_of(plan.resources, &plan::Resource::addressable)});
  plan::Resource report{.name = "the guarded copy's report", .observed = true};
  report.data.resize(size_t{setting.firstBlockWord() + layout.blocks / 32 + 1} * 4);
  auto put = [&](uint32_t place, uint64_t value, uint32_t bits = 32) {
    plan::writeBits(report.data, place * 32, bits, value);
  };
  put(slot::kBudget, form.budget);
  put(slot::kTotalBudget, std::min<uint64_t>(form.totalBudget / slot::kIterationUnit, UINT32_MAX));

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
    if (object == setting.sharedObject())
      records += groups * layout.sharedRecords;
    else if (object == setting.addressedObject())
      records += std::ceil(static_cast<double>(addressed) / bytes);
    else
      records +=
          std::ceil(static_cast<double>(
                        plan.resources[setting.bindings[object].elements[0].resource].data.size()) /
                    bytes);
  }
  // No shadow buffer stands for a launch that is too large for one.
  double bytes = records * Shadow::recordWords(form.watch.has_value()) * 4;
  bool fits = bytes <= kMostShadowBytes && invocations <= Shadow::kMostInvocations;
  plan::Resource shadow{.name = "the guarded copy's shadow memory",
                        .data = plan::Bytes(4),
                        .zeros = fits ? static_cast<uint32_t>(bytes) : 0};

  if (layout.countsCalls)
    shadow.zeros = static_cast<uint32_t>(std::min(invocations * 4, 0x1p30));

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
  auto word = [&](size_t place) {
    return static_cast<uint32_t>(plan::readBits(outcome.contents[end - 1], place * 32, 32));
  };
  plan::Profile profile{.iterations = word(slot::kIterations),
                        .totalIterations =
                            uint64_t{word(slot::kTotalIterations)} * slot::kIterationUnit,
                        .writer = word(slot::kWriter),
                        .overrunAt = word(slot::kOverrun),
                        .rival = word(slot::kRival) & ~slot::kRivalWrites};
  for (size_t block = 0; block < layout.blocks; ++block)
    profile.blocks.push_back(word(setting.firstBlockWord() + block / 32) >> block % 32 & 1);
  for (uint32_t object = 0; object < setting.bindings.size(); ++object)
    for (const plan::Descriptor &element : setting.bindings[object].elements)
      if (uint32_t bytes = word(slot::neededBytes(object));
          bytes != 0 && bytes > plan.resources[element.resource].data.size())
        profile.neededBytes[element.resource] = bytes;

  bool hasShadow = plan.resources[end - 2].zeros != 0;
  if (profile.iterations > budget) {
    profile.fault = Kind::DoesNotEnd;
    profile.what = formatted("an invocation takes more than {} loop iterations", budget);
  } else if (word(slot::kBudget) == 0 || word(slot::kTotalIterations) > word(slot::kTotalBudget)) {
    profile.fault = Kind::DoesNotEnd;
    profile.what = "its invocations together take more loop iterations than fit in --timeout";
  } else if (auto found = layout.faults.find(word(slot::kFault));
             found != layout.faults.end() && (hasShadow || found->second.kind != Kind::Race)) {
    const Fault &fault = found->second;
    profile.fault = fault.kind;
    profile.what = (fault.kind == Kind::Race ? "there is a data race: " : "") + fault.what;
    profile.isInHelper = fault.isInHelper;
    profile.faultAt = fault.instruction;
  }
  return profile;
}

} // namespace spvrt::instrument
