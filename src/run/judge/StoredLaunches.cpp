#include "run/judge/StoredLaunches.h"

#include "run/changes/Changes.h"
#include "run/harness/Staged.h"
#include "run/plan/Codec.h"

#include <algorithm>

namespace spvrt::run {
namespace {

using namespace harness;

std::set<uint32_t> pipelinesRunBy(const plan::Plan &plan) {
  std::set<uint32_t> run;
  for (const plan::Step &step : plan.steps)
    if (step.runsPipeline())
      run.insert(step.subject);
  return run;
}

plan::ChangedCode findChangedCode(const plan::Stage &stage, const plan::Program &program,
                                  const plan::Program &other) {
  return changes::findChangedCode(shaderOf(stage, program[stage.module]),
                                  shaderOf(stage, other[stage.module]));
}

bool isChanged(const plan::Stage &stage, const plan::Program &first, const plan::Program &second) {
  auto hasChanges = [](const plan::ChangedCode &code) {
    return std::ranges::any_of(code.nodes, &plan::ChangedCode::Node::isChanged);
  };
  try {
    return hasChanges(findChangedCode(stage, first, second)) ||
           hasChanges(findChangedCode(stage, second, first));
  } catch (const Unsupported &) { // It gets no instrumented copy either, and so is not run.
    return true;
  }
}

void addBits(std::vector<bool> &all, size_t first, const std::vector<bool> &bits) {
  all.resize(std::max(all.size(), first + bits.size()));
  for (size_t index = 0; index < bits.size(); ++index)
    all[first + index] = all[first + index] || bits[index];
}

} // namespace

StoredPrograms::StoredPrograms(const plan::Job &job) : job(job), versions{&job.original} {
  plan::Plan plan = job.planCount == 0 ? plan::Plan() : job.plan(0);
  for (const plan::Candidate &candidate : job.candidates) {
    if (candidate.refusal)
      continue;
    versions.push_back(&candidate.program);
    for (uint32_t pipeline : pipelinesRunBy(plan))
      for (const plan::Stage &stage : plan.pipelines[pipeline].stages)
        if (!plan::isKnownEqual(candidate.likeness) &&
            isChanged(stage, job.original, candidate.program))
          changedModules.insert(stage.module);
  }
}

StoredPrograms::Instrumented StoredPrograms::makeInstrumented(const plan::Plan &plan,
                                                              uint32_t version) const {
  const plan::Program &program = *versions[version];
  Instrumented made{program};
  std::map<uint32_t, std::pair<uint32_t, uint32_t>> firstPoints;
  uint32_t blocks = 0, decisions = 0;
  for (uint32_t index : pipelinesRunBy(plan)) {
    const plan::Pipeline &pipeline = plan.pipelines[index];
    uint32_t free = 0;
    for (const plan::Binding &binding : pipeline.bindings)
      free = std::max(free, binding.binding + 1);
    for (uint32_t stage = 0; stage < pipeline.stages.size(); ++stage) {
      uint32_t number = pipeline.stages[stage].module;
      AnalyzedShader shader = shaderOf(pipeline.stages[stage], program[number]);
      for (const Instruction &instruction : shader.module.instructions())
        if (instruction.has(Trait::Variable))
          if (auto own = shader.module.decoration(instruction.result, spv::Decoration::Binding))
            free = std::max(free, *own + 1);
      // Its author chose these inputs, so only what endangers the device is sought.
      instrument::Setting setting{.reportBinding = free,
                                  .shadowBinding = free + 1,
                                  .bindings = pipeline.bindings,
                                  .hidesRaces = "races are not sought on a script's launch",
                                  .findsUndefined = false,
                                  .marksDecisions = changedModules.contains(number),
                                  .rays = pipeline.rayTracing};
      instrument::Rewritten copy = instrument::rewrite(shader, {.isInstrumented = true}, setting);
      if (!copy.layout.mayMisbehave && !changedModules.contains(number))
        continue;
      free += 2;
      auto [first, isNew] = firstPoints.try_emplace(number, blocks, decisions);
      blocks += isNew ? copy.layout.blocks : 0;
      decisions += isNew ? copy.layout.decisions : 0;
      made.copies.push_back(
          {{std::move(setting), std::move(copy.layout), index, pipeline.stages[stage].stage},
           stage,
           static_cast<uint32_t>(made.program.size()),
           first->second.first,
           first->second.second});
      made.program.push_back({std::move(copy.words), program[number].entryPoint});
    }
  }
  return made;
}

std::optional<plan::Prepared> StoredPrograms::prepare(plan::Plan plan, const plan::Launch &launch,
                                                      uint32_t version, const plan::Form &form) {
  if (!form.isInstrumented())
    return plan::Prepared{std::move(plan), versions[version]};
  if (form.noise)
    return std::nullopt;

  std::pair key(version, std::string());
  for (const plan::Pipeline &pipeline : plan.pipelines)
    key.second += plan::encode(pipeline);
  try {
    if (!instrumented.contains(key))
      instrumented[key] = makeInstrumented(plan, version);
  } catch (const Unsupported &) {
    return std::nullopt;
  }
  const Instrumented &made = instrumented[key];
  for (const Copy &copy : made.copies) {
    plan.pipelines[copy.guard.pipeline].stages[copy.stage].module = copy.module;
    double rays = 1;
    for (const plan::Step &step : plan.steps)
      if (step.runsPipeline() && step.subject == copy.guard.pipeline &&
          copy.guard.layout.countsCalls)
        rays = std::max(rays, 1.0 * step.arguments[0] * step.arguments[1] * step.arguments[2]);
    copy.guard.addBuffers(plan, form, launch.start, rays);
  }
  auto read = [&made, budget = form.budget](const plan::Plan &own, const plan::Outcome &outcome) {
    return readReports(made, own, outcome, budget);
  };
  return plan::Prepared{std::move(plan), &made.program, read};
}

plan::Profile StoredPrograms::readReports(const Instrumented &instrumented, const plan::Plan &plan,
                                          const plan::Outcome &outcome, uint32_t budget) {
  size_t end = plan.resources.size() - instrumented.copies.size() * instrument::Guard::kResources;
  plan::Profile all;
  for (const Copy &copy : instrumented.copies) {
    plan::Profile own =
        copy.guard.readReport(plan, outcome, end += instrument::Guard::kResources, budget);
    all.iterations = std::max(all.iterations, own.iterations);
    all.totalIterations += own.totalIterations;
    addBits(all.coverage.blocks, copy.firstBlock, own.coverage.blocks);
    addBits(all.coverage.decisions, copy.firstDecision, own.coverage.decisions);
    all.faults.merge(own.faults);
    all.blindSpot = own.blindSpot;
    all.unordered.insert(all.unordered.end(), own.unordered.begin(), own.unordered.end());
  }
  return all;
}

plan::ChangedCode StoredPrograms::changedCode(uint32_t version, uint32_t other) const {
  plan::ChangedCode all;
  if (changedModules.empty())
    return all;
  try {
    plan::Plan plan = job.plan(0);
    std::set<uint32_t> pending = changedModules;
    for (const Copy &copy : makeInstrumented(plan, version).copies)
      if (const plan::Stage &stage = plan.pipelines[copy.guard.pipeline].stages[copy.stage];
          pending.erase(stage.module) > 0)
        all.append(findChangedCode(stage, *versions[version], *versions[other]), copy.firstBlock,
                   copy.firstDecision);
  } catch (const Unsupported &) { // It gets no instrumented copy either, and so is not run.
    return {};
  }
  return all;
}

} // namespace spvrt::run
