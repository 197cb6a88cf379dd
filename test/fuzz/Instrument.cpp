// Valid modules through the making of launches, instrumented copies and partner stages. Every
// module that a driver would get must be valid.

#include "ModuleMutator.h"

#include "run/search/Jobs.h"

using namespace spvrt;

SPVRT_FUZZ_MUTATOR { return fuzz::mutateModule(data, size, maxSize, seed); }

SPVRT_FUZZ_TARGET {
  std::optional<Words> words = fuzz::validModule(data, size);
  Result<plan::Workload> workload = words
                                        ? search::makeWorkload({.original = {*words},
                                                                .candidates = {{"run", {*words}}},
                                                                .inputs = {.imageSize = {{2, 2}}}})
                                        : Error();
  if (!workload)
    return -1;
  using enum plan::Launch::Source;
  const std::pair<plan::Launch::Source, plan::Form> ways[] = {
      {Fill, {}},
      {Search, {.isPinned = true, .budget = 1, .undefinedResult = 1, .marksAccesses = true}},
      {Single, {.budget = 1}},
      {Fill, {.budget = 1, .findsAllRaces = true}},
      {Fill, {.budget = 1, .watch = plan::Watch()}}};
  for (const plan::Job &each : workload->jobs) {
    plan::OpenJob open(each);
    const plan::Job &job = *open;
    if (job.programs && std::ranges::any_of(job.programs->changedCode(0, 1).nodes,
                                            &plan::ChangedCode::Node::isChanged))
      std::abort(); // A module has no code that it lacks itself.
    for (auto [source, form] : ways) {
      std::optional<plan::Launch> launch =
          job.launches ? job.launches->launch(source, 0) : std::nullopt;
      if (!launch)
        continue;
      std::optional<plan::Prepared> prepared =
          job.programs->prepare(job.launches->plan(*launch), *launch, 0, form);
      for (const plan::Module &module : prepared ? *prepared->program : plan::Program())
        if (!module.words.empty())
          fuzz::expectValid(module.words, "instrumenting");
    }
  }
  return 0;
}
