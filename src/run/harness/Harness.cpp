#include "run/harness/Harness.h"

#include "run/harness/Constants.h"
#include "run/harness/EntryBuilder.h"
#include "run/harness/Scout.h"
#include "run/harness/stages/Stage.h"
#include "support/Format.h"

#include <algorithm>
#include <deque>
#include <memory>

namespace spvrt::harness {
namespace {

using EntryPoints = std::vector<std::pair<std::string, Model>>;

/// The entry point of a candidate that answers to `wanted`: that of the same name, or else its only
/// one, provided that the original has only one or the caller has said which it stands for.
std::optional<size_t> matchEntryPoint(const Candidate &candidate, const EntryPoints &all,
                                      size_t wanted) {
  EntryPoints own = entryPoints(candidate.words);
  auto same = std::find(own.begin(), own.end(), all[wanted]);
  if (same != own.end())
    return same - own.begin();
  if (own.size() == 1 && own[0].second == all[wanted].second &&
      (all.size() == 1 || !candidate.entryPoint.empty()))
    return 0;
  return std::nullopt;
}

void addScoutBuffer(plan::Scout &scout, Draft &draft, uint32_t binding, VkShaderStageFlags stage) {
  plan::Resource report{.name = "the scout's report"};
  report.data.resize(scout.reportSize());
  scout.resource = draft.add(std::move(report), 0, nullptr);
  draft.bindBuffer(binding, scout.resource, stage);
}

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
      draft.plan.features.push_back("cooperative " + std::string(use->name) + " of " +
                                    std::to_string(number(2)) + "x" + std::to_string(number(3)) +
                                    (scalar.isFloat() ? " Float" : " Int") +
                                    std::to_string(scalar.bits));
  }
}

/// Fills in the programs and plans of a job whose candidates are listed. `shaders` has the original
/// and then each candidate that is not refused.
void buildJob(plan::Job &job, const std::vector<const Shader *> &shaders,
              const std::vector<size_t> &entries, const Constants &constants,
              const run::Inputs &inputs, std::set<std::string> &overridden) {
  const Shader &original = *shaders.front();
  auto draft = std::make_shared<Draft>(original);
  Bindings bindings(shaders);
  std::unique_ptr<Stage> stage = findStage(original.model)({*draft, shaders, bindings, inputs});
  Buffers buffers(*draft, inputs, stage->invocations);
  bindings.addTo(*draft, inputs, buffers, stage->stage);
  requireMatrices(*draft, original.index);
  overridden.merge(buffers.overridden);
  if (std::none_of(shaders.begin(), shaders.end(),
                   [](const Shader *shader) { return shader->hasOutput; })) {
    job.refusal = Verdict::inconclusive(Kind::NoOutput, "the shader has no output");
    return;
  }

  auto programOf = [&](const Words &words, size_t entry) {
    plan::Program program = stage->program(Shader(words, entry, constants.given()));
    program.insert(program.end(), draft->helpers.begin(), draft->helpers.end());
    return program;
  };
  Words rebound = bindings.rebound(original);
  job.original = programOf(rebound, entries[0]);
  size_t next = 1;
  for (plan::Version &version : job.candidates)
    if (!version.refusal) {
      version.program = programOf(bindings.rebound(*shaders[next]), entries[next]);
      ++next;
    }

  uint32_t scoutBinding = bindings.takeFreeBinding();
  job.scout.blocks = countBlocks(original);
  job.scout.program =
      programOf(makeScout(Shader(rebound, entries[0], constants.given()), scoutBinding), 0);
  addScoutBuffer(job.scout, *draft, scoutBinding, stage->stage);
  if (original.model == Model::Fragment)
    draft->plan.features.emplace_back("fragmentStoresAndAtomics");

  job.requiredPlans = kFillKinds;
  job.planCount = 4 * kFillKinds;
  job.plan = [draft, constants, seed = inputs.seed](uint32_t fill) {
    plan::Plan plan = draft->fill(seed, fill);
    plan.pipelines.front().stages.front().specializations = constants.forFill(fill);
    return plan;
  };
}

} // namespace

Result<std::vector<plan::Job>> makeJobs(WordSpan original, std::span<const Candidate> candidates,
                                        const std::string &entryPoint, const run::Inputs &inputs) {
  EntryPoints all = entryPoints(original);
  std::vector<plan::Job> jobs;
  std::set<std::string> overridden;
  bool anySkipped = false;
  for (size_t entry = 0; entry < all.size(); ++entry) {
    const std::string &name = all[entry].first;
    if (!entryPoint.empty() && name != entryPoint)
      continue;
    plan::Job &job = jobs.emplace_back(plan::Job{.entryPoint = name, .seed = inputs.seed});
    std::vector<std::pair<WordSpan, size_t>> modules{{original, entry}};
    for (uint32_t index = 0; index < candidates.size(); ++index) {
      const Candidate &candidate = candidates[index];
      std::optional<size_t> match = matchEntryPoint(candidate, all, entry);
      if (!candidate.entryPoint.empty() && (candidate.entryPoint != name || !match))
        continue;
      job.candidates.push_back({index, candidate.name});
      if (match)
        modules.emplace_back(candidate.words, *match);
      else
        job.candidates.back().refusal = Verdict::fail(
            Kind::MissingEntryPoint,
            formatted("the second version has no entry point '{}' of the same stage", name));
    }
    if (Model model = all[entry].second; !findStage(model)) {
      job.refusal = Verdict::skipped(
          Kind::Unsupported,
          formatted("{} shaders are not run",
                    binary::operandKind("ExecutionModel").find(word(model))->name));
      anySkipped = true;
      continue;
    }
    try {
      Constants constants(original, inputs);
      std::deque<Shader> storage;
      std::vector<const Shader *> shaders;
      std::vector<size_t> entries;
      for (auto [words, which] : modules) {
        shaders.push_back(&storage.emplace_back(words, which, constants.given()));
        entries.push_back(which);
      }
      buildJob(job, shaders, entries, constants, inputs, overridden);
    } catch (const Unrunnable &cause) {
      job.refusal = Verdict::skipped(Kind::Unsupported, cause.what());
      job.original = {{Words(original.begin(), original.end()), name}};
      anySkipped = true;
    } catch (const BadOverride &cause) {
      return Error{ErrorKind::Usage, cause.what()};
    }
  }
  if (jobs.empty() && !entryPoint.empty())
    return Error{ErrorKind::Usage, "the module has no entry point '" + entryPoint + "'"};
  for (const auto &[name, bytes] : inputs.buffers)
    if (!anySkipped && !overridden.contains(name))
      return Error{ErrorKind::Usage, "the shader uses no buffer '" + name + "'"};
  return jobs;
}

std::pair<plan::Plan, plan::Program> makeLoopProbe(uint32_t iterations) {
  EntryBuilder editor(Model::GLCompute);
  editor.mode(spv::ExecutionMode::LocalSize, {1, 1, 1});
  Id buffer = editor.wordBuffer(0, false), counter = editor.counter();
  Id loop = editor.newId(), end = editor.newId();
  editor.beginMain();
  // The bound comes from memory and each round stores, so that the loop cannot be folded.
  Id first = editor.wordPointer(buffer, editor.constant(0));
  Id bound = editor.load(first);
  editor.emit(Op::OpBranch, {loop});
  editor.label(loop);
  Id count = editor.add(editor.load(counter), editor.constant(1));
  editor.emit(Op::OpStore, {counter, count});
  editor.emit(Op::OpStore, {first, count});
  Id again = editor.compute(Op::OpULessThan, editor.boolType(), {count, bound});
  editor.emit(Op::OpLoopMerge, {end, loop, 0});
  editor.emit(Op::OpBranchConditional, {again, loop, end});
  editor.label(end);

  plan::Binding binding{.stages = VK_SHADER_STAGE_COMPUTE_BIT, .elements = {{.resource = 0}}};
  plan::Plan probe{.resources = {{.data = plan::Bytes(4), .observed = true}},
                   .pipelines = {{.stages = {plan::Stage{}}, .bindings = {binding}}},
                   .steps = {{.arguments = {1, 1, 1}}}};
  plan::writeBits(probe.resources[0].data, 0, 32, iterations);
  return {probe, {{editor.finish(), "main"}}};
}

} // namespace spvrt::harness
