#include "prove/execute/Partners.h"

#include "support/Format.h"

namespace spvrt::prove {

Result<std::vector<Partners>> pairEntryPoints(const model::Module &original,
                                              const model::Module &second,
                                              const std::string &name) {
  std::multimap<std::string_view, const model::Instruction *> candidates;
  for (const model::Instruction *candidate : second.entryPoints())
    candidates.emplace(candidate->string(2), candidate);
  std::vector<Partners> pairs;
  for (const model::Instruction *entry : original.entryPoints()) {
    if (!name.empty() && entry->string(2) != name)
      continue;
    Partners &pair = pairs.emplace_back(entry, nullptr);
    for (auto [at, end] = candidates.equal_range(entry->string(2)); at != end; ++at)
      if (!pair.second || at->second->operand(0) == entry->operand(0))
        pair.second = at->second;
  }
  if (pairs.empty() && !name.empty())
    return Error{ErrorKind::Usage, formatted("the original has no entry point '{}'", name)};
  if (pairs.size() == 1 && candidates.size() == 1)
    pairs[0].second = second.entryPoints()[0];
  return pairs;
}

} // namespace spvrt::prove
