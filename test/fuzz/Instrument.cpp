// Valid modules through the making of launches, guarded copies and partner stages. Every module
// that a driver would get must be valid.

#include "ModuleMutator.h"

#include "run/search/Jobs.h"

using namespace spvrt;

SPVRT_FUZZ_MUTATOR { return fuzz::mutateModule(data, size, maxSize, seed); }

SPVRT_FUZZ_TARGET {
  std::optional<Words> words = fuzz::validModule(data, size);
  Result<plan::Workload> workload =
      words ? search::makeWorkload({.original = {*words}, .inputs = {.imageSize = {{2, 2}}}})
            : Error();
  if (!workload)
    return -1;
  using enum plan::Launch::Source;
  const std::pair<plan::Launch::Source, plan::Form> ways[] = {
      {Fill, {}},
      {Search, {.budget = 1, .isPinned = true}},
      {Single, {.budget = 1}},
      {Fill, {.budget = 1, .watch = plan::Watch()}}};
  for (const plan::Job &job : workload->jobs)
    for (auto [source, form] : ways) {
      std::optional<plan::Launch> launch =
          job.launcher ? job.launcher->launch(source, 0) : std::nullopt;
      if (!launch)
        continue;
      plan::Plan plan = job.launcher->plan(*launch);
      const plan::Program *program = job.launcher->prepare(plan, *launch, 0, form);
      for (const plan::Module &module : program ? *program : plan::Program())
        if (!module.words.empty())
          fuzz::expectValid(module.words, "instrumenting");
    }
  return 0;
}
