#include "run/simulate/Simulator.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::simulate {
namespace {

plan::Bytes &contentsOf(const plan::Plan &plan, uint32_t resource, plan::Simulation &simulation) {
  plan::Bytes &own = simulation.outcome.contents.at(resource);
  if (own.empty())
    own = plan.resources[resource].data.bytes();
  return own;
}

void clear(const plan::Plan &plan, const plan::Step &step, plan::Simulation &simulation) {
  plan::Bytes &bytes = contentsOf(plan, step.subject, simulation);
  const plan::Resource &image = plan.resources[step.subject];
  const plan::Format &format = formatOf(image);
  for (uint64_t texel = image.shape.texelsBefore(step.level),
                end = std::min<uint64_t>(image.shape.texelsBefore(step.level + 1),
                                         bytes.size() / format.size);
       texel < end; ++texel)
    for (const plan::Component &component : format.components()) {
      uint32_t word = step.arguments[component.name == 'S' ? 1 : channelOf(component)];
      plan::writeBits(bytes, 8 * texel * format.size + component.offset, component.bits,
                      encode(component, {32, word}));
    }
}

void copy(const plan::Plan &plan, const plan::Step &step, plan::Simulation &simulation) {
  plan::Bytes from = contentsOf(plan, step.arguments[0], simulation);
  plan::Bytes &to = contentsOf(plan, step.subject, simulation);
  std::copy_n(from.begin(), std::min(from.size(), to.size()), to.begin());
}

} // namespace

Simulator::Compiled &Simulator::compile(const plan::Stage &stage, bool isSingle,
                                        uint32_t subgroupSize) {
  if (!hasMatrices(program.at(stage.module).words))
    subgroupSize = 0;
  std::vector<uint64_t> key{stage.module, stage.stage, isSingle, subgroupSize};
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
                                                           stage, isSingle, subgroupSize))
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
  if (stage.subgroupSize != 0 && stage.subgroupSize < plan::kSmallestSubgroup)
    conditions.subgroupSize = stage.subgroupSize;
  Compiled &own = compile(stage, conditions.isSingle, conditions.subgroupSize);
  if (!own.statedSizes.contains(conditions.subgroupSize))
    throw model::Unsupported(formatted("the kernel needs {}", own.statedSizes.describe()));
  simulation.usesSubgroups |= own.kernel.usesSubgroups;
  if (own.kernel.needsFullSubgroups && own.kernel.size[0] % conditions.subgroupSize != 0)
    simulation.lacksFullSubgroups = true;

  Dispatch dispatch{plan, step, conditions, simulation};
  // The harness's task shader copies a payload from a buffer, and passes the grid on.
  if (stage.stage == VK_SHADER_STAGE_MESH_BIT_EXT && stages.size() > 1) {
    plan::Simulation unseen{.outcome = {.contents = simulation.outcome.contents}};
    plan::Step once{.subject = step.subject, .arguments = {1, 1, 1}};
    Dispatch task{plan, once, conditions, unseen};
    compile(stages[1], false, conditions.subgroupSize).machine.run(task);
    dispatch.payload = std::move(task.payload);
  }
  own.machine.run(dispatch);
}

Result<plan::Simulation> Simulator::run(const plan::Plan &plan,
                                        const plan::Conditions &conditions) try {
  plan::Simulation simulation;
  std::vector<plan::Bytes> &contents = simulation.outcome.contents;
  for (const plan::Resource &resource : plan.resources)
    if (plan::Bytes &own = contents.emplace_back(); resource.observed)
      own = resource.data.bytes();
  for (const plan::Step &step : plan.steps) {
    if (step.kind != plan::Step::Kind::Dispatch && step.runsPipeline())
      throw model::Unsupported("only compute, task and mesh shaders are simulated");
    if (!simulation.isFinished)
      continue;
    if (step.kind == plan::Step::Kind::Clear)
      clear(plan, step, simulation);
    else if (step.kind == plan::Step::Kind::Copy)
      copy(plan, step, simulation);
    else
      dispatch(plan, step, conditions, simulation);
  }
  return simulation;
} catch (const model::Unsupported &cause) {
  return Error{ErrorKind::Unsupported, cause.what()};
}

} // namespace spvrt::simulate
