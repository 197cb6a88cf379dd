// Puts the outcome of a proof into words.

#include "prove/proof/Explain.h"

#include "model/view/Names.h"
#include "prove/interface/Version.h"
#include "prove/proof/Parting.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>

namespace spvrt::prove {
namespace {

using Gap = Refinement::Gap;
using scalar::Memory;
using scalar::Requirement;

std::string joined(const auto &items) {
  std::string text;
  for (const auto &item : items)
    text += formatted("{}{}", text.empty() ? "" : ", ", item);
  return text;
}

/// The memories of a chain that either version writes.
std::vector<std::string> nameChain(const Pair &pair, uint32_t chain) {
  if (chain == Memories::kEffects)
    return {"its atomics, barriers and other effects"};
  std::vector<std::string> names;
  std::set<std::string_view> keys;
  for (size_t version : {0, 1})
    for (size_t index = 0; const Memory &memory : pair.programs.forms[version].memories) {
      uint32_t own = pair.behaviors[version].memories[index++].chain;
      if (own == chain && memory.isWritten && keys.insert(memory.key).second)
        names.push_back(
            memory.kind == Memory::Kind::Texels ? "the storage images"
            : memory.kind == Memory::Kind::Addressed
                ? "the memory behind pointers"
                : describeVariable(pair.programs.entries[version]->module, memory.variable));
    }
  return names;
}

std::vector<std::string> nameOutputs(const Pair &pair, const Gap &gap) {
  if (gap.kind == Gap::Kind::Chain)
    return nameChain(pair, gap.which);
  const model::Entry &entry = *pair.programs.entries[0];
  for (const scalar::Program::Output &output : pair.programs.forms[0].outputs)
    if (gap.kind == Gap::Kind::Output && output.key == gap.which) {
      auto key = std::bit_cast<scalar::StageKey>(output.key);
      if (key.builtIn == 0 || key.isPayload)
        return {describeVariable(entry.module, output.variable)};
      return {"the built-in " + model::enumerantName("BuiltIn", key.builtIn - 1)};
    }
  return {};
}

std::optional<Proof::Reads> findReads(const Pair &pair, std::span<const Gap> gaps) {
  if (gaps[0].kind != Gap::Kind::Output && gaps[0].kind != Gap::Kind::Chain)
    return std::nullopt;
  // A constant that is fixed is no term.
  Proof::Reads reads{.specIds = pair.programs.choices.fixed};
  for (size_t version : {0, 1}) {
    Terms roots = pair.behaviors[version].modeOperands;
    roots.push_back(pair.behaviors[version].ends);
    for (const Gap &gap : gaps)
      roots.push_back(version == 0 ? gap.original : gap.second);
    std::vector<bool> isRead = pair.findSubterms(version, std::move(roots));
    for (Term term = kTrue; term < isRead.size(); ++term) {
      Node node = pair.graph[term];
      auto key = std::bit_cast<scalar::StageKey>(node.data);
      if (isRead[term] && node.kind == Kind::Specialization)
        reads.specIds.insert(node.tag);
      if (isRead[term] && node.kind == Kind::Input && key.builtIn != 0 && !key.isPayload)
        reads.builtIns.insert(key.builtIn - 1);
    }
    // Nor is one that only gives a length.
    const model::Module &module = pair.programs.entries[version]->module;
    for (model::Id constant : pair.programs.forms[version].sizingConstants)
      if (auto id = module.decoration(constant, spv::Decoration::SpecId))
        reads.specIds.insert(*id);
  }
  return reads;
}

std::string_view describeRisk(Requirement requirement) {
  switch (requirement) {
  case Requirement::InBounds:
    return "use an index that is out of bounds";
  case Requirement::Accessible:
    return "access other memory";
  case Requirement::Aligned:
    return "promise an alignment that does not hold";
  case Requirement::Divisor:
    return "divide by 0, or the least integer by -1";
  case Requirement::NoWrap:
    return "promise that an integer does not wrap";
  case Requirement::Assumed:
    return "assume what does not hold";
  case Requirement::Unreached:
    break;
  }
  return "reach OpUnreachable";
}

} // namespace

Proof describeProof(const Refinement &refinement) {
  const Pair &pair = refinement.pair;
  const Graph &graph = pair.graph;
  const Behavior &original = pair.behaviors[0];
  const scalar::Program &program = pair.programs.forms[0];
  Proof proof{.outcome = Proof::Outcome::Proved, .fixedConstants = pair.programs.choices.fixed};
  proof.reliesOnUndefined =
      pair.computesWithUndefined() || refinement.equality.hasFilledIn || pair.classes.hasFilledIn();
  // An output that is given an undefined value counts as unwritten, but a driver may store one.
  std::set<scalar::Value> stored;
  for (const scalar::Access &access : program.accesses)
    if (access.writes && access.target == scalar::kNone)
      stored.insert(access.scalars.begin(), access.scalars.end());
  proof.reliesOnUndefined |= std::ranges::any_of(original.trace, [&](auto step) {
    return graph[step.second].hasUndefined && stored.contains(step.first);
  });
  proof.hasOutput = !graph[original.outputs].operands.empty();
  for (uint32_t chain = 0; chain < pair.programs.memories.firstWorkgroupChain; ++chain)
    proof.hasOutput |= graph.kindOf(original.chains[chain]) != Kind::InitialMemory;

  auto assume = [&](bool applies, std::string text) {
    if (applies)
      proof.assumptions.push_back(std::move(text));
  };
  auto needs = [&](std::initializer_list<Requirement> kinds) {
    return std::ranges::any_of(original.obligations, [&](const Obligation &obligation) {
      return std::ranges::count(kinds, obligation.requirement) != 0;
    });
  };
  if (const model::Premises *premises = pair.programs.premises)
    for (const model::Contract::Clause &clause : premises->contract.clauses)
      proof.assumptions.push_back(clause.text);
  assume(!proof.fixedConstants.empty(),
         formatted("SpecId {} {} the default or given value{}", joined(proof.fixedConstants),
                   proof.fixedConstants.size() > 1 ? "have" : "has",
                   proof.fixedConstants.size() > 1 ? "s" : ""));
  assume(std::ranges::any_of(program.memories,
                             [](const Memory &memory) {
                               return memory.isWritten && memory.kind != Memory::Kind::Private;
                             }),
         "the original is free of races");
  assume(pair.programs.memories.assumesDisjointBuffers,
         "storage buffers that are not Aliased do not overlap");
  assume(needs({Requirement::InBounds, Requirement::Accessible}), "the original stays in bounds");
  assume(needs({Requirement::Divisor}), "the original's integer divisions are defined");
  assume(needs({Requirement::Unreached}), "the original does not reach OpUnreachable");
  assume(!original.loops.empty(), "the original's loops end, within 2^32 trips");
  assume(pair.strategy.sharesUndefined,
         "both versions find the same bits in what neither has written");
  assume(proof.reliesOnUndefined && !pair.strategy.sharesUndefined,
         "where the original's result is undefined, any value matches");
  assume(std::ranges::any_of(
             pair.programs.forms[1].operations,
             [](const scalar::Operation &each) { return each.op == scalar::Op::Relax; }),
         "a value that RelaxedPrecision applies to in both versions loses the same bits");
  assume(interface::hasRestrictPointers(*pair.programs.entries[1]),
         "what Restrict promises of buffer references holds");
  assume(graph.hasFoldedFloats, "operations on float constants round to nearest");
  return proof;
}

Proof describeGaps(Refinement &refinement, std::span<const Gap> gaps) {
  Proof proof{.outcome = Proof::Outcome::Open, .reads = findReads(refinement.pair, gaps)};
  for (const Gap &gap : gaps)
    for (std::string &name : nameOutputs(refinement.pair, gap))
      if (std::ranges::count(proof.outputs, name) == 0)
        proof.outputs.push_back(std::move(name));
  if (gaps[0].kind == Gap::Kind::Modes)
    proof.reason = "the versions differ in the size of a workgroup, or in another execution mode";
  else if (gaps[0].kind == Gap::Kind::UndefinedTest)
    proof.reason = "the second version tests a value that nothing has written";
  else if (gaps[0].kind == Gap::Kind::Loop)
    proof.reason = "a loop of the second version may not end where the original does";
  else if (gaps[0].kind == Gap::Kind::Requirement)
    proof.reason = formatted("the second version may {}, where the original does not",
                             describeRisk(Requirement(gaps[0].which)));
  else
    proof.reason = "the versions may differ in " +
                   (proof.outputs.empty() ? "what they store" : joined(proof.outputs));

  for (const Parting &parting : findPartings(refinement, gaps))
    for (size_t version : {0, 1})
      if (parting.instructions[version] != 0)
        proof.parting[version].push_back(parting.instructions[version]);
  for (std::vector<uint32_t> &instructions : proof.parting) {
    std::ranges::sort(instructions);
    instructions.erase(std::unique(instructions.begin(), instructions.end()), instructions.end());
  }
  return proof;
}

} // namespace spvrt::prove
