#include "run/simulate/Simulator.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::simulate {

Simulator::Compiled &Simulator::compile(const plan::Stage &stage, bool isSingle) {
  std::vector<uint64_t> key{stage.module, stage.stage, isSingle};
  for (const plan::Specialization &each : stage.specializations)
    key.insert(key.end(), {each.id, each.value});
  auto found = compiled.find(key);
  try {
    const plan::Module &module = program.at(stage.module);
    if (found == compiled.end())
      found = compiled
                  .emplace(key, std::make_unique<Compiled>(stage.module == 0
                                                               ? Source{module, version, origins}
                                                               : Source{module},
                                                           stage, isSingle))
                  .first;
  } catch (const model::Unsupported &cause) {
    found = compiled.emplace(key, Error{ErrorKind::Unsupported, cause.what()}).first;
  }
  if (!found->second)
    throw model::Unsupported(found->second.error().message);
  return **found->second;
}

void Simulator::dispatch(const plan::Plan &plan, const plan::Step &step,
                         plan::Conditions conditions, plan::Simulation &simulation) {
  const std::vector<plan::Stage> &stages = plan.pipelines[step.subject].stages;
  const plan::Stage &stage = stages.front();
  Compiled &own = compile(stage, conditions.isSingle);
  if (stage.subgroupSize != 0 && stage.subgroupSize < plan::kSmallestSubgroup)
    conditions.subgroupSize = stage.subgroupSize;
  simulation.usesSubgroups |= own.kernel.usesSubgroups;
  if (own.kernel.needsFullSubgroups && own.kernel.size[0] % conditions.subgroupSize != 0)
    simulation.lacksFullSubgroups = true;

  Dispatch dispatch{plan, step, conditions, simulation};
  // The harness's task shader copies a payload from a buffer, and passes the grid on.
  if (stage.stage == VK_SHADER_STAGE_MESH_BIT_EXT && stages.size() > 1) {
    plan::Simulation unseen{.outcome = {.contents = simulation.outcome.contents}};
    plan::Step once{.subject = step.subject, .arguments = {1, 1, 1}};
    Dispatch task{plan, once, conditions, unseen};
    compile(stages[1], false).machine.run(task);
    dispatch.payload = std::move(task.payload);
  }
  own.machine.run(dispatch);
}

Result<plan::Simulation> Simulator::run(const plan::Plan &plan,
                                        const plan::Conditions &conditions) try {
  plan::Simulation simulation;
  std::vector<plan::Bytes> &contents = simulation.outcome.contents;
  for (const plan::Resource &resource : plan.resources)
    contents.push_back(resource.observed ? resource.data : plan::Bytes());
  for (const plan::Step &step : plan.steps) {
    if (step.kind != plan::Step::Kind::Dispatch)
      throw model::Unsupported("only compute, task and mesh shaders are simulated");
    if (simulation.isFinished)
      dispatch(plan, step, conditions, simulation);
  }
  return simulation;
} catch (const model::Unsupported &cause) {
  return Error{ErrorKind::Unsupported, cause.what()};
}

} // namespace spvrt::simulate
