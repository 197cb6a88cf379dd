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
using EntryPoints = std::vector<std::pair<std::string, Model>>;

/// The entry point of a candidate that answers to `wanted`: that of the same name, or else its only
/// one, provided that the original has only one or the caller has said which it stands for.
std::optional<size_t> matchEntryPoint(const plan::Module &candidate, const EntryPoints &all,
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

binary::SubgroupSizes statedSizesOf(const EntryOf &version) {
  Result<binary::Module> module = binary::Module::parse(version.words);
  return module
             ? binary::statedSubgroupSizes(*module, entryPoints(version.words)[version.entry].first)
             : binary::SubgroupSizes();
}

/// Lists the candidates that stand for one entry point, and returns the modules to run.
std::vector<EntryOf> addCandidates(plan::Job &job, const plan::Sources &sources,
                                   const EntryPoints &all, size_t entry) {
  std::vector<EntryOf> modules{{sources.original.words, entry}};
  for (uint32_t index = 0; index < sources.candidates.size(); ++index) {
    const auto &[name, module, likeness, focus] = sources.candidates[index];
    std::optional<size_t> match = matchEntryPoint(module, all, entry);
    if (!module.entryPoint.empty() && (module.entryPoint != job.entryPoint || !match))
      continue;
    job.candidates.push_back({.index = index, .name = name, .likeness = likeness, .focus = focus});
    if (match)
      modules.push_back({module.words, *match, !plan::isKnownEqual(likeness),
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
  for (const EntryOf &version : versions)
    if (auto [least, most] = statedSizesOf(version); least == most && !inputs.subgroupSize)
      inputs.subgroupSize = least;
  if (Result<binary::Module> module = binary::Module::parse(versions.front().words))
    for (const Instruction &instruction : module->instructions())
      if (!inputs.dispatch && instruction.opcode() == Op::OpSourceExtension)
        inputs.dispatch = decodeGrid(instruction.string(0), entryPoint);
  return inputs;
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
  const auto &[original, entryPoint] = sources.original;
  for (const auto &[key, file] : inputs.buffers)
    if (const char *fault = plan::findOtherFormat(file))
      return Error{ErrorKind::Usage, formatted("the file given for '{}' {}", key, fault)};
  EntryPoints all = entryPoints(original);
  plan::Workload workload;
  std::set<std::string> unused = overridesOf(inputs);
  bool anySkipped = false;
  for (size_t entry = 0; entry < all.size(); ++entry) {
    const auto &[name, model] = all[entry];
    if (!entryPoint.empty() && name != entryPoint)
      continue;
    plan::Job &job = workload.jobs.emplace_back(
        plan::Job{.entryPoint = name, .seed = inputs.seed, .requiredPlans = kFillKinds});
    std::vector<EntryOf> modules = addCandidates(job, sources, all, entry);
    if (!findStage(model)) {
      job.refusal = Verdict::skipped(
          Kind::Unsupported,
          formatted("{} shaders are not run",
                    binary::operandKind("ExecutionModel").find(word(model))->name));
      job.original = {{original, name}};
      anySkipped = true;
      continue;
    }
    try {
      auto programs = std::make_shared<Programs>(modules, withStatedLaunch(inputs, modules, name),
                                                 sources.keepsHost);
      auto generator = std::make_shared<Generator>(programs);
      std::erase_if(unused, [&](const std::string &each) {
        return programs->overridden.contains(each) || generator->answersTo(each);
      });
      if (std::ranges::any_of(programs->versions, &Shader::hasOutput))
        std::tie(job.launches, job.programs) = std::tie(generator, programs);
      else
        job.refusal = Verdict::inconclusive(Kind::NoOutput, "the shader has no output");
    } catch (const Unsupported &cause) {
      job.refusal = Verdict::skipped(Kind::Unsupported, cause.what());
      job.original = {{original, name}};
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
