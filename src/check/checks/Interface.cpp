// `interface`: a changed program agrees with the original in what a run cannot observe.

#include "prove/interface/Interface.h"
#include "check/checks/Blame.h"
#include "check/checks/Proving.h"
#include "spirv/binary/StatedSubgroups.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt {
namespace {

/// The same instructions are another program if no size of subgroups suits both versions.
std::optional<Verdict> findClashOfSubgroups(const Forms &shader, std::string_view chosen) {
  Result<binary::Module> first = binary::Module::parse(shader.input.words),
                         second = binary::Module::parse(shader.mlir.words);
  if (!first || !second)
    return std::nullopt;
  std::vector<EntryPoint> others = findEntryPoints(shader.mlir.words);
  for (const EntryPoint &entry : findEntryPoints(shader.input.words)) {
    binary::SubgroupSizes before = binary::statedSubgroupSizes(*first, entry.name);
    binary::SubgroupSizes after =
        binary::statedSubgroupSizes(*second, others.size() == 1 ? others[0].name : entry.name);
    if ((chosen.empty() || chosen == entry.name) &&
        std::max(before.least, after.least) > std::min(before.most, after.most))
      return Verdict::fail(Kind::InterfaceDiffers,
                           formatted("the original needs {}, and the second version {}",
                                     before.describe(), after.describe()));
  }
  return std::nullopt;
}

Verdict compareInterfaces(const Walk &walk, const Forms &shader) {
  if (std::optional<Verdict> clash = findClashOfSubgroups(shader, walk.options.input.entryPoint))
    return *clash;
  Result<model::PremisesByEntry> premises = findPremises(walk, walk.options.run.inputs);
  if (!premises)
    return failureOf(premises.error(), Kind::UsageError);
  // A script names its own entry points.
  auto changes = interface::compare(
      shader.input.words, shader.mlir.words,
      shader.name.empty() ? walk.options.input.entryPoint : "",
      shader.second ? interface::Host::MayChange : interface::Host::Stays, *premises);
  if (!changes)
    return failureOf(changes.error(), Kind::InvalidOutput);
  if (changes->empty())
    return Verdict::pass();
  std::string text;
  for (const interface::Change &change : *changes)
    text += (text.empty() ? "" : "\n") + change.what;
  switch (changes->front().effect) {
  case interface::Change::Effect::Behavior:
  case interface::Change::Effect::MoreRelaxed:
    return Verdict::fail(Kind::InterfaceDiffers, text);
  case interface::Change::Effect::WeakerSynchronization:
    return Verdict::inconclusive(Kind::WeakerSynchronization, text);
  case interface::Change::Effect::MayHaveMoved:
    return Verdict::inconclusive(Kind::InterfaceDiffers, text,
                                 "see that the other stage declares it");
  case interface::Change::Effect::NotCompared:
    break;
  }
  return Verdict::inconclusive(Kind::Unsupported, text);
}

} // namespace

Result<Verdict> checkInterface(Walk &walk) {
  Verdict verdict = walk.worstAmongShaders(
      [&](size_t index) { return compareInterfaces(walk, walk.subject->shaders[index]); });
  // A barrier that is moved or dropped may leave the same kinds of barrier behind.
  auto races = [](const Verdict *own) { return own && own->failed() && own->kind == Kind::Race; };
  if (!verdict.failed() && (races(walk.verdictOf("run")) || races(walk.verdictOf("simulation"))))
    return Verdict::fail(Kind::Race,
                         verdict.passed()
                             ? "its synchronization is weaker: only the second version has a race"
                             : "only the second version has a race, and " + verdict.reason);
  return blamePass(walk, std::move(verdict), [&](std::span<const Forms> forms, const Verdict &) {
    return std::ranges::none_of(
        forms, [&](const Forms &shader) { return compareInterfaces(walk, shader).failed(); });
  });
}

} // namespace spvrt
