#include "run/search/Programs.h"

#include "run/instrument/Shadow.h"
#include "support/Format.h"

#include <algorithm>
#include <cmath>

namespace spvrt::search {
namespace {

using namespace harness;
namespace slot = instrument::slot;
using instrument::Shadow;

/// Races are not sought on a launch whose shadow records would take more.
constexpr uint64_t kMostShadowBytes = 96 << 20;

/// Each device offers only some shapes of cooperative matrix.
void requireMatrices(Draft &draft, const Index &index) {
  for (const Instruction &type : index.module().instructions()) {
    if (type.spec->name != "TypeCooperativeMatrixKHR")
      continue;
    auto number = [&](size_t operand) {
      std::span<const uint64_t> value = index.value(type.operand(operand));
      return value.empty() ? 0 : static_cast<uint32_t>(value[0]);
    };
    Scalar scalar = index.scalar(type.operand(0));
    if (const auto *use = binary::operandKind("CooperativeMatrixUse").find(number(4)))
      draft.plan.features.push_back(formatted("cooperative {} of {}x{} {}{}", use->name, number(2),
                                              number(3), scalar.isFloat() ? "Float" : "Int",
                                              scalar.bits));
  }
}

std::vector<WordSpan> wordsOf(std::span<const EntryOf> modules) {
  std::vector<WordSpan> all;
  all.reserve(modules.size());
  for (const EntryOf &module : modules)
    all.push_back(module.words);
  return all;
}

} // namespace

Programs::Programs(std::span<const EntryOf> modules, run::Inputs given)
    : inputs(std::move(given)), constants(wordsOf(modules), inputs) {
  for (const EntryOf &module : modules)
    versions.push_back(&keep(module.words, module.entry, versions.size()));
  const Shader &original = *versions.front();
  draft.emplace(original);
  bindings.emplace(versions);
  stage = findStage(original.model)({*draft, versions, *bindings, inputs});
  Buffers buffers(*draft, inputs, stage->invocations);
  bindings->addTo(*draft, inputs, buffers, stage->stage);
  requireMatrices(*draft, original.index);
  overridden = std::move(buffers.overridden);

  setting = {bindings->takeFreeBinding(), bindings->takeFreeBinding(), draft->pipeline().bindings};
  for (uint32_t version = 0; version < versions.size(); ++version) {
    versions[version] =
        &keep(bindings->rebound(*versions[version]), modules[version].entry, version);
    blockHashes.push_back(instrument::hashBlocks(*versions[version]));
    setting.findsRaces &= instrument::ordersOnlyByBarriers(*versions[version]);
  }
  if (std::ranges::any_of(versions, &Shader::hasOutput))
    for (uint32_t version = 0; version < versions.size(); ++version)
      program(version, {}, false);
}

const Shader &Programs::keep(WordSpan words, size_t entry, size_t version) {
  return shaders.emplace_back(storage.emplace_back(words.begin(), words.end()), entry,
                              constants.fixed(version));
}

const plan::Program *Programs::program(uint32_t version, plan::Form form, bool isSingle) {
  auto [entry, isNew] = programs.try_emplace(
      {version, form.budget != 0, form.isPinned, form.startsOtherwise, isSingle});
  std::optional<plan::Program> &made = entry->second;
  if (!isNew)
    return made ? &*made : nullptr;
  const Shader &shader = *versions[version];
  instrument::Rewritten rewritten;
  try {
    rewritten = instrument::rewrite(shader, form, isSingle, setting);
  } catch (const Unrunnable &) { // Such as the length of an array that cannot be worked out.
    if (form.budget != 0 || isSingle)
      return nullptr;
  }
  hasUnwritten |= rewritten.hasUnwritten;
  hasSharedMemory |= rewritten.hasSharedMemory;
  if (form.budget != 0)
    layouts[version] = std::move(rewritten.layout);
  made = rewritten.isChanged ? stage->program(Shader(rewritten.words, 0, constants.fixed(version)))
                             : stage->program(shader);
  made->insert(made->end(), draft->helpers.begin(), draft->helpers.end());
  return &*made;
}

void Programs::addGuardBuffers(plan::Plan &plan, uint32_t version, uint32_t budget, bool isSingle) {
  const instrument::Layout &layout = layouts.at(version);
  plan::Resource report{.name = "the guarded copy's report", .observed = true};
  report.data.resize((setting.firstBlockWord() + blockHashes[version].size() / 32 + 1) * 4);
  auto put = [&](uint32_t place, uint64_t value, uint32_t bits = 32) {
    plan::writeBits(report.data, place * 32, bits, value);
  };
  put(slot::kBudget, budget);

  uint64_t addressed = 0;
  for (uint32_t index = 0; index < plan.resources.size(); ++index)
    if (const plan::Resource &resource = plan.resources[index]; resource.addressable) {
      if (addressed == 0)
        put(slot::kLowAddress, portableAddress(index, 0), 64);
      put(slot::kHighAddress, portableAddress(index, resource.data.size()), 64);
      report.addresses = {slot::kLowAddress * 4, slot::kHighAddress * 4};
      addressed += (resource.data.size() / plan::kAddressAlignment + 1) * plan::kAddressAlignment;
    }

  double groups = 1, invocations = static_cast<double>(stage->invocations);
  if (plan.pipelines.front().isCompute()) {
    invocations = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      groups *= plan.steps[draft->before.size()].arguments[axis];
      invocations *= isSingle ? 1 : versions[version]->workgroupSize()[axis];
    }
    invocations *= groups;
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
  double bytes = records * Shadow::kRecordWords * 4;
  bool fits = bytes <= kMostShadowBytes && invocations <= Shadow::kMostInvocations;
  plan::Resource shadow{.name = "the guarded copy's shadow memory",
                        .data = plan::Bytes(4),
                        .zeros = fits ? static_cast<uint32_t>(bytes) : 0};

  for (auto [binding, resource] :
       {std::pair(setting.shadowBinding, &shadow), std::pair(setting.reportBinding, &report)}) {
    plan.pipelines.front().bindings.push_back(
        {.binding = binding,
         .stages = stage->stage,
         .elements = {{.resource = static_cast<uint32_t>(plan.resources.size())}}});
    plan.resources.push_back(std::move(*resource));
  }
  if (stage->stage == VK_SHADER_STAGE_FRAGMENT_BIT)
    plan.features.emplace_back("fragmentStoresAndAtomics");
}

plan::Profile Programs::readReport(const plan::Plan &plan, const plan::Outcome &outcome,
                                   uint32_t version, uint32_t budget) const {
  auto word = [&](size_t place) {
    return static_cast<uint32_t>(plan::readBits(outcome.contents.back(), place * 32, 32));
  };
  plan::Profile profile{.iterations = word(slot::kIterations),
                        .totalIterations =
                            uint64_t{word(slot::kTotalIterations)} * slot::kIterationUnit};
  for (size_t block = 0; block < blockHashes[version].size(); ++block)
    profile.blocks.push_back(word(setting.firstBlockWord() + block / 32) >> block % 32 & 1);
  for (uint32_t object = 0; object < setting.bindings.size(); ++object)
    for (const plan::Descriptor &element : setting.bindings[object].elements)
      if (uint32_t bytes = word(slot::neededBytes(object));
          bytes != 0 && bytes > plan.resources[element.resource].data.size())
        profile.neededBytes[element.resource] = bytes;

  const auto &faults = layouts.at(version).faults;
  bool hasShadow = plan.resources[plan.resources.size() - 2].zeros != 0;
  if (profile.iterations > budget) {
    profile.fault = Kind::DoesNotEnd;
    profile.what = formatted("an invocation takes more than {} loop iterations", budget);
  } else if (auto found = faults.find(word(slot::kFault));
             found != faults.end() && (hasShadow || found->second.kind != Kind::Race)) {
    profile.fault = found->second.kind;
    profile.what = found->second.what;
  }
  return profile;
}

} // namespace spvrt::search
