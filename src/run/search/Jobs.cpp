#include "run/search/Jobs.h"

#include "run/plan/Npy.h"
#include "run/plan/OptionTable.h"
#include "run/search/Generator.h"
#include "spirv/binary/StatedSubgroups.h"
#include "support/Format.h"
#include "support/StatedGrid.h"

#include <algorithm>

namespace spvrt::search {
namespace {

using namespace harness;
using edit::Extractor;

/// The entry point of a candidate that answers to `wanted`: that of the same name, or else its only
/// one, provided that `mayBeRenamed`.
std::optional<size_t> matchEntryPoint(const Extractor &candidate, const Instruction &wanted,
                                      bool mayBeRenamed) {
  if (std::optional<size_t> same = candidate.find(wanted.string(2), Model(wanted.operand(0))))
    return same;
  const std::vector<const Instruction *> &own = candidate.entryPoints();
  if (mayBeRenamed && own.size() == 1 && own[0]->operand(0) == wanted.operand(0))
    return 0;
  return std::nullopt;
}

/// Lists the candidates that stand for one entry point, and returns the modules to run.
std::vector<EntryOf> addCandidates(plan::Job &job, const plan::Sources &sources,
                                   const Extractor &original, std::span<const Extractor> candidates,
                                   size_t entry) {
  std::vector<EntryOf> modules{{std::make_shared<edit::Extracted>(original.extract(entry))}};
  for (uint32_t index = 0; index < sources.candidates.size(); ++index) {
    const auto &[name, module, likeness, focus] = sources.candidates[index];
    bool isAssigned = !module.entryPoint.empty();
    if (isAssigned && module.entryPoint != job.entryPoint)
      continue;
    std::optional<size_t> match = matchEntryPoint(candidates[index], *original.entryPoints()[entry],
                                                  isAssigned || original.entryPoints().size() == 1);
    if (isAssigned && !match)
      continue;
    job.candidates.push_back({.index = index, .name = name, .likeness = likeness, .focus = focus});
    if (match)
      modules.push_back({std::make_shared<edit::Extracted>(candidates[index].extract(*match)),
                         !plan::isKnownEqual(likeness),
                         likeness == run::Likeness::ProvedWhereDefined});
    else
      job.candidates.back().refusal =
          Verdict::fail(Kind::MissingEntryPoint,
                        formatted("the second version has no entry point '{}' of the same stage",
                                  job.entryPoint));
  }
  return modules;
}

/// With the workgroups and the subgroups that a kernel was compiled for, unless the user has chosen
/// others.
run::Inputs withStatedLaunch(run::Inputs inputs, std::span<const EntryOf> versions,
                             std::string_view entryPoint) {
  for (const EntryOf &version : versions) {
    Module module(version.code->words);
    auto [least, most] = binary::statedSubgroupSizes(
        module.module(), module.entryPoints()[version.code->entry]->string(2));
    if (least == most && !inputs.subgroupSize)
      inputs.subgroupSize = least;
    if (&version == versions.data())
      for (const Instruction &instruction : module.globals())
        if (!inputs.dispatch && instruction.opcode() == Op::OpSourceExtension)
          inputs.dispatch = decodeGrid(instruction.string(0), entryPoint);
  }
  return inputs;
}

std::shared_ptr<Programs> makePrograms(const std::vector<EntryOf> &versions,
                                       const run::Inputs &inputs, std::string_view entryPoint,
                                       bool keepsHost) {
  return std::make_shared<Programs>(versions, withStatedLaunch(inputs, versions, entryPoint),
                                    keepsHost);
}

} // namespace

std::set<std::string> overridesOf(const run::Inputs &inputs) {
  std::set<std::string> all;
  run::forEachInput(
      [&]<typename T>(const run::OptionRow &row, const T &value) {
        if constexpr (codec::Map<T>)
          for (const auto &entry : value)
            all.insert(formatted("{} {}", row.name, entry.first));
      },
      inputs);
  if (Result<model::Contract> contract = model::Contract::parse(inputs.assumptions))
    for (const model::Contract::Name &name : contract->names)
      all.insert("--assume " + name.spelling());
  return all;
}

Result<plan::Workload> makeWorkload(plan::Sources sources) {
  const run::Inputs &inputs = sources.inputs;
  const std::string &entryPoint = sources.original.entryPoint;
  for (const auto &[key, file] : inputs.buffers)
    if (const char *fault = plan::findOtherFormat(file))
      return Error{ErrorKind::Usage, formatted("the file given for '{}' {}", key, fault)};
  Extractor original(sources.original.words);
  std::vector<Extractor> candidates;
  candidates.reserve(sources.candidates.size());
  for (const plan::Sources::Candidate &candidate : sources.candidates)
    candidates.emplace_back(candidate.module.words);
  bool hasSeveralJobs = entryPoint.empty() && original.entryPoints().size() > 1;
  auto sharedInputs = hasSeveralJobs ? std::make_shared<const run::Inputs>(inputs) : nullptr;
  plan::Workload workload;
  std::set<std::string> unused = overridesOf(inputs);
  bool anySkipped = false;
  for (size_t entry = 0; entry < original.entryPoints().size(); ++entry) {
    std::string name(original.entryPoints()[entry]->string(2));
    auto model = Model(original.entryPoints()[entry]->operand(0));
    if (!entryPoint.empty() && name != entryPoint)
      continue;
    plan::Job &job = workload.jobs.emplace_back(
        plan::Job{.entryPoint = name, .seed = inputs.seed, .requiredPlans = kFillKinds});
    std::vector<EntryOf> modules = addCandidates(job, sources, original, candidates, entry);
    if (!findStage(model)) {
      job.refusal = Verdict::skipped(
          Kind::Unsupported,
          formatted("{} shaders are not run",
                    binary::operandKind("ExecutionModel").find(word(model))->name));
      job.original = {{modules.front().code->words, name}};
      anySkipped = true;
      continue;
    }
    try {
      auto programs = makePrograms(modules, inputs, name, sources.keepsHost);
      auto generator = std::make_shared<Generator>(programs);
      std::erase_if(unused, [&](const std::string &each) {
        return programs->overridden.contains(each) || generator->answersTo(each);
      });
      if (std::ranges::none_of(programs->versions, &AnalyzedShader::hasOutput))
        job.refusal = Verdict::inconclusive(Kind::NoOutput, "the shader has no output");
      else if (!sharedInputs)
        std::tie(job.launches, job.programs) = std::tie(generator, programs);
      else // What has been built once does not throw the second time.
        job.makeHarness = [modules, sharedInputs, name, keepsHost = sources.keepsHost] {
          auto again = makePrograms(modules, *sharedInputs, name, keepsHost);
          return plan::Harness{std::make_shared<Generator>(again), again};
        };
    } catch (const Unsupported &cause) {
      job.refusal = Verdict::skipped(Kind::Unsupported, cause.what());
      job.original = {{modules.front().code->words, name}};
      anySkipped = true;
    } catch (const BadOverride &cause) {
      return Error{ErrorKind::Usage, cause.what()};
    }
  }
  if (workload.jobs.empty() && !entryPoint.empty())
    return Error{ErrorKind::Usage, formatted("the module has no entry point '{}'", entryPoint)};
  if (!anySkipped && !inputs.mayNotFit && !unused.empty()) {
    const std::string &first = *unused.begin();
    return Error{ErrorKind::Usage, formatted("the shader uses no {} '{}'",
                                             first.starts_with("--set") ? "block with a member"
                                             : first.starts_with("--assume")
                                                 ? "member, specialization constant, runtime array "
                                                   "or dispatch that --assume can know as"
                                                 : "buffer",
                                             first.substr(first.find(' ') + 1))};
  }
  if (!anySkipped && !overridesOf(inputs).empty())
    workload.unusedOverrides.emplace(unused.begin(), unused.end());
  for (const plan::Sources::Candidate &candidate : sources.candidates)
    workload.checks.push_back(candidate.name);
  workload.sources = std::move(sources);
  return workload;
}

} // namespace spvrt::search
