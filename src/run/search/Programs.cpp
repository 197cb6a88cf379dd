#include "run/search/Programs.h"

#include "run/changes/Changes.h"
#include "run/harness/Lowering.h"
#include "run/instrument/Coverage.h"
#include "run/instrument/Shadow.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::search {
namespace {

using namespace harness;

std::vector<WordSpan> wordsOf(std::span<const EntryOf> modules) {
  std::vector<WordSpan> all;
  all.reserve(modules.size());
  for (const EntryOf &module : modules)
    all.emplace_back(module.code->words);
  return all;
}

} // namespace

Programs::Programs(std::vector<EntryOf> given, run::Inputs inputs, bool keepsHost)
    : inputs(std::move(inputs)), keepsHost(keepsHost), modules(std::move(given)),
      constants(wordsOf(modules), this->inputs) {
  build();
}

void Programs::build() {
  std::vector<size_t> entries;
  for (const EntryOf &module : modules) {
    const AnalyzedShader &shader = shaders.emplace_back(module.code->words, module.code->entry,
                                                        constants.fixed(versions.size()));
    std::optional<Lowered> lowered = lower(shader);
    if (lowered)
      origins[versions.size()] = std::move(lowered->origins);
    entries.push_back(lowered ? 0 : module.code->entry);
    versions.push_back(lowered ? &keep(std::move(lowered->words), 0, versions.size()) : &shader);
  }
  const AnalyzedShader &original = *versions.front();
  draft.emplace(original);
  draft->hints.isWellScaled = inputs.wellScaled;
  bindings.emplace(versions);
  stage = findStage(original.model)({*draft, versions, *bindings, inputs, keepsHost,
                                     std::ranges::any_of(modules, &EntryOf::isChanged)});
  Buffers buffers(*draft, inputs, stage->invocations);
  bindings->addTo(*draft, inputs, buffers, stage->stage);
  overridden = constants.overridden;
  overridden.merge(buffers.overridden);

  setting = {bindings->takeFreeBinding(), bindings->takeFreeBinding(), draft->pipeline().bindings};
  setting.samples = draft->pipeline().graphics.samples;
  for (uint32_t version = 0; version < versions.size(); ++version) {
    if (Words rebound = bindings->rebound(*versions[version]);
        !std::ranges::equal(rebound, versions[version]->words))
      versions[version] = &keep(std::move(rebound), entries[version], version);
    setting.marksDecisions |= modules[version].isChanged;
    setting.findsPoison |= modules[version].isChanged || modules[version].mayFillIn;
    if (std::string ordering = instrument::findOtherOrdering(*versions[version]); !ordering.empty())
      setting.hidesRaces =
          "races are not sought in a shader with " + ordering +
          (simulate::isSimulated(stage->stage) ? " that the simulator cannot run" : "");
  }
  // Seeking races takes a driver most of its time to compile, and one invocation has none.
  constexpr std::array<uint32_t, 3> kOne{1, 1, 1};
  setting.mayRace =
      inputs.dispatch != kOne || !std::ranges::all_of(versions, [&](const AnalyzedShader *version) {
        return version->model == Model::GLCompute && version->workgroupSize() == kOne;
      });
  if (std::ranges::any_of(versions, &AnalyzedShader::hasOutput))
    for (uint32_t version = 0; version < versions.size(); ++version)
      find(version, {});
}

const AnalyzedShader &Programs::keep(Words own, size_t entry, size_t version) {
  return shaders.emplace_back(storage.emplace_back(std::move(own)), entry,
                              constants.fixed(version));
}

const std::optional<Programs::Made> &Programs::find(uint32_t version,
                                                    const instrument::Variant &variant) {
  auto [entry, isNew] = programs.try_emplace({version, variant});
  if (isNew)
    entry->second = make(version, variant);
  return entry->second;
}

std::optional<Programs::Made> Programs::make(uint32_t version, const instrument::Variant &variant) {
  const AnalyzedShader &shader = *versions[version];
  instrument::Setting own = setting;
  own.mayRace &= variant.seeksRaces && !variant.addsNoise &&
                 !(variant.isSingle && shader.model == Model::GLCompute);
  // Where the simulator has sought the races, it has followed the poison too.
  own.findsPoison &= variant.seeksRaces && !variant.addsNoise;
  instrument::Rewritten rewritten;
  try {
    rewritten = instrument::rewrite(shader, variant, own);
  } catch (const Unsupported &) { // Such as the length of an array that cannot be worked out.
    if (variant.isInstrumented || variant.isSingle)
      return std::nullopt;
  }
  hasUnwritten |= rewritten.hasUnwritten;
  hasSharedMemory |= rewritten.hasSharedMemory;
  plan::Program program =
      rewritten.isChanged
          ? stage->program(AnalyzedShader(rewritten.words, 0, constants.fixed(version)))
          : stage->program(shader);
  program.insert(program.end(), draft->helpers.begin(), draft->helpers.end());
  return Made{std::move(program), {std::move(own), std::move(rewritten.layout), 0, stage->stage}};
}

std::optional<plan::Prepared> Programs::prepare(plan::Plan plan, const plan::Launch &launch,
                                                uint32_t version, const plan::Form &form) {
  bool isSingle = launch.source == plan::Launch::Source::Single;
  // An instrumented copy reads the start of its workgroup memory from its report.
  bool hasOwnStart = hasUnwritten || (hasSharedMemory && !form.isInstrumented());
  const std::optional<Made> &made =
      find(version, {.isInstrumented = form.isInstrumented(),
                     .isPinned = form.isPinned,
                     .isSingle = isSingle,
                     .start = hasOwnStart ? launch.start : plan::Start::Usual,
                     .isWatching = form.watch.has_value(),
                     .replacesUndefined = form.undefinedResult.has_value(),
                     .marksAccesses = form.marksAccesses,
                     .seeksRaces = form.seeksRaces,
                     .findsAllRaces = form.findsAllRaces && form.seeksRaces,
                     .addsNoise = form.noise.has_value()});
  if (!made)
    return std::nullopt;
  if (!form.isInstrumented())
    return plan::Prepared{std::move(plan), &made->program};
  // The version itself must be compiled anyway.
  if (const instrument::Layout &layout = made->guard.layout; layout.hasKnownReport) {
    std::optional<plan::Prepared> plain =
        prepare(std::move(plan), launch, version, {.isPinned = form.isPinned});
    if (plain)
      plain->readReport = [&layout](const plan::Plan &, const plan::Outcome &) {
        return plan::Profile{.coverage = {.blocks = std::vector(layout.blocks, true)}};
      };
    return plain;
  }
  const std::array<uint32_t, 4> &grid = plan.steps[draft->before.size()].arguments;
  made->guard.addBuffers(plan, form, launch.start, 1.0 * grid[0] * grid[1] * grid[2]);
  auto readReport = [&made, budget = form.budget](const plan::Plan &own,
                                                  const plan::Outcome &outcome) {
    return made->guard.readReport(own, outcome, own.resources.size(), budget);
  };
  return plan::Prepared{std::move(plan), &made->program, readReport};
}

Programs::Simulated::Simulated(const Stage &stage, const AnalyzedShader &version)
    : program(stage.program(version)), ordered(findOrderedOutputs(version)) {
  if (std::optional<Lowered> lowered = stage.simulated(version)) {
    program.front().words = std::move(lowered->words);
    origins = std::move(lowered->origins);
  }
  simulator.emplace(program, &version, origins);
}

Result<plan::Simulation> Programs::simulate(const plan::Plan &plan, uint32_t version,
                                            plan::Conditions conditions) {
  if (!simulate::isSimulated(stage->stage))
    return Error{ErrorKind::Unsupported, "only compute, task and mesh shaders are simulated"};
  if (!draft->helpers.empty())
    return Error{ErrorKind::Unsupported, "multisampled images are not simulated"};
  Simulated &own = simulated.try_emplace(version, *stage, *versions[version]).first->second;
  Result<plan::Simulation> simulation = own.simulator->run(plan, conditions);
  if (simulation && simulation->profile.activeInvocations > 1U)
    simulation->profile.unordered = own.ordered.rangesIn(plan, setting.bindings);
  return simulation;
}

bool Programs::hasFloats() const {
  return std::ranges::any_of(versions, [](const AnalyzedShader *version) {
    return std::ranges::count(version->module.globals(), Op::OpTypeFloat, &Instruction::opcode) !=
           0;
  });
}

plan::ChangedCode Programs::changedCode(uint32_t version, uint32_t other) const {
  return changes::findChangedCode(*versions[version], *versions[other]);
}

std::vector<uint32_t> Programs::labels(uint32_t version) const {
  std::vector<uint32_t> all = instrument::CoveragePoints(*versions[version]).labels;
  // A block that lowering has added must not pass for one of another entry point.
  if (origins.contains(version)) {
    const edit::Extracted &code = *modules[version].code;
    Id bound = binary::Module::parse(code.words)->bound();
    for (uint32_t &label : all)
      label += label >= bound ? code.wholeBound - bound : 0;
  }
  return all;
}

uint32_t Programs::originOf(uint32_t version, uint32_t instruction) const {
  size_t count = versions[version]->module.instructions().size();
  if (instruction == 0 || instruction > count)
    return 0;
  auto own = origins.find(version);
  if (own != origins.end()) {
    size_t declarations = count - own->second.size();
    instruction = instruction > declarations ? own->second[instruction - declarations - 1] : 0;
  }
  return modules[version].code->originOf(instruction);
}

} // namespace spvrt::search
