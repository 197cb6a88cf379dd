#include "run/judge/StoredLaunches.h"

#include "run/plan/Codec.h"

#include <algorithm>

namespace spvrt::run {
namespace {

using namespace harness;

Shader shaderOf(const plan::Stage &stage, const plan::Module &module) {
  std::vector<std::pair<std::string, Model>> all = entryPoints(module.words);
  auto entry = std::ranges::find_if(all, [&](const auto &each) {
    return each.first == module.entryPoint && stageBitOf(each.second) == stage.stage;
  });
  if (entry == all.end())
    throw Unrunnable("a module lacks its entry point");
  Specializations values;
  for (const plan::Specialization &constant : stage.specializations)
    values[constant.id] = constant.value;
  return {module.words, static_cast<size_t>(entry - all.begin()), values};
}

} // namespace

StoredLaunches::Guarded StoredLaunches::makeGuarded(const plan::Plan &plan,
                                                    const plan::Program &program) {
  Guarded made{program};
  std::set<uint32_t> run;
  for (const plan::Step &step : plan.steps)
    if (step.runsPipeline())
      run.insert(step.subject);
  for (uint32_t index : run) {
    const plan::Pipeline &pipeline = plan.pipelines[index];
    uint32_t free = 0;
    for (const plan::Binding &binding : pipeline.bindings)
      free = std::max(free, binding.binding + 1);
    for (uint32_t stage = 0; stage < pipeline.stages.size(); ++stage) {
      const plan::Module &module = program[pipeline.stages[stage].module];
      Shader shader = shaderOf(pipeline.stages[stage], module);
      for (const Instruction &instruction : shader.index.module().instructions())
        if (isVariable(instruction))
          if (auto own = shader.index.decoration(instruction.result, spv::Decoration::Binding))
            free = std::max(free, *own + 1);
      // Its author chose these inputs, so only what endangers the device is sought.
      instrument::Setting setting{free,  free + 1, pipeline.bindings,
                                  false, false,    pipeline.rayTracing};
      instrument::Rewritten copy = instrument::rewrite(shader, {.budget = 1}, false, setting);
      if (!copy.layout.mayMisbehave)
        continue;
      free += 2;
      made.copies.push_back(
          {{std::move(setting), std::move(copy.layout), index, pipeline.stages[stage].stage},
           stage,
           static_cast<uint32_t>(made.program.size())});
      made.program.push_back({std::move(copy.words), module.entryPoint});
    }
  }
  return made;
}

const plan::Program *StoredLaunches::prepare(plan::Plan &plan, const plan::Launch &,
                                             uint32_t version, plan::Form form) {
  if (form.startsOtherwise)
    return nullptr;
  const plan::Program *program = &job.original;
  uint32_t number = 0;
  for (const plan::Version &candidate : job.candidates)
    if (!candidate.refusal && ++number == version)
      program = &candidate.program;
  if (form.budget == 0)
    return program;

  std::pair key(version, std::string());
  for (const plan::Pipeline &pipeline : plan.pipelines)
    key.second += plan::encode(pipeline);
  try {
    if (!guarded.contains(key))
      guarded[key] = makeGuarded(plan, *program);
  } catch (const Unrunnable &) {
    return nullptr;
  }
  current[version] = &guarded[key];
  for (const Copy &copy : current[version]->copies) {
    plan.pipelines[copy.guard.pipeline].stages[copy.stage].module = copy.module;
    double rays = 1;
    for (const plan::Step &step : plan.steps)
      if (step.runsPipeline() && step.subject == copy.guard.pipeline &&
          copy.guard.layout.countsCalls)
        rays = std::max(rays, 1.0 * step.arguments[0] * step.arguments[1] * step.arguments[2]);
    copy.guard.addBuffers(plan, form, 1, rays);
  }
  return &current[version]->program;
}

plan::Profile StoredLaunches::profile(const plan::Plan &plan, const plan::Outcome &outcome,
                                      uint32_t version, uint32_t budget) const {
  const std::vector<Copy> &copies = current.at(version)->copies;
  size_t end = plan.resources.size() - copies.size() * instrument::Guard::kResources;
  plan::Profile all;
  for (const Copy &copy : copies) {
    plan::Profile own =
        copy.guard.readReport(plan, outcome, end += instrument::Guard::kResources, budget);
    all.iterations = std::max(all.iterations, own.iterations);
    all.totalIterations += own.totalIterations;
    all.blocks.insert(all.blocks.end(), own.blocks.begin(), own.blocks.end());
    if (all.fault == Kind::None) {
      all.fault = own.fault;
      all.what = own.what;
      all.isInHelper = own.isInHelper;
    }
  }
  return all;
}

} // namespace spvrt::run
