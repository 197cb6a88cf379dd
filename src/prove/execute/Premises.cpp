// The host's contract as terms of the graph.

#include "prove/execute/Pair.h"

#include <algorithm>
#include <bit>

namespace spvrt::prove {
namespace {

using model::HostInput;

/// The number of the memory that holds a block, if a version uses it.
std::optional<uint32_t> findMemory(const Programs &programs, const HostInput &input) {
  for (size_t version : {0, 1})
    for (size_t index = 0; const scalar::Memory &memory : programs.forms[version].memories) {
      if (memory.variable && input.liesIn(programs.entries[version]->module, memory.variable))
        return programs.memories.byVersion[version][index].number;
      ++index;
    }
  return std::nullopt;
}

Term builtIn(Graph &graph, spv::BuiltIn which, uint32_t axis) {
  scalar::StageKey key{.builtIn = uint64_t(which) + 1, .component = axis};
  return graph.opaque({.kind = Kind::Input, .width = 32, .data = std::bit_cast<uint64_t>(key)});
}

/// What ties an invocation's ids to the number of workgroups, along one axis.
Term liesInDispatch(const Programs &programs, Graph &graph, uint32_t axis) {
  using enum spv::BuiltIn;
  Term group = builtIn(graph, WorkgroupId, axis), local = builtIn(graph, LocalInvocationId, axis);
  Term holds = graph.compare(Arithmetic::ULess, group, builtIn(graph, NumWorkgroups, axis));
  const scalar::Program &form = programs.forms[0];
  const scalar::Operation &own = form.operations[form.modeOperands[axis]];
  if (own.op != scalar::Op::Constant)
    return holds;
  Term size = graph.constant(32, own.immediate);
  Term global = graph.combine(Arithmetic::Add, graph.combine(Arithmetic::Mul, group, size), local);
  return graph.both(
      graph.both(holds, graph.compare(Arithmetic::ULess, local, size)),
      graph.compare(Arithmetic::Equal, builtIn(graph, GlobalInvocationId, axis), global));
}

Term findConstant(const Programs &programs, Graph &graph, const HostInput &input) {
  if (programs.choices.fixed.contains(input.number))
    return graph.constant(input.type.bits, input.bits);
  return graph.opaque({.kind = Kind::Specialization,
                       .width = input.type.bits,
                       .tag = input.number,
                       .data = input.bits});
}

/// The term that the versions' code makes of the input, or kNoTerm if it makes none.
Term findTerm(const Programs &programs, Graph &graph, const HostInput &input) {
  if (input.kind == HostInput::Kind::Constant)
    return findConstant(programs, graph, input);
  if (input.kind == HostInput::Kind::Workgroups)
    return builtIn(graph, spv::BuiltIn::NumWorkgroups, input.number);
  std::optional<uint32_t> memory = findMemory(programs, input);
  if (!memory)
    return kNoTerm;
  bool isLength = input.kind == HostInput::Kind::Length;
  Term address = graph.address({*memory, isLength ? 0 : input.type.size()}, graph.constant(32, 0),
                               graph.constant(32, input.offset));
  return isLength
             ? graph.opaque({.kind = Kind::Length, .width = 32, .data = input.stride}, {address})
             : graph.load(graph.intern({Kind::InitialMemory, kMemory}), address, input.type.bits,
                          0);
}

} // namespace

Assumed assume(const Programs &programs, Graph &graph) {
  Assumed assumed;
  if (!programs.premises)
    return assumed;
  const auto &[contract, inputs] = *programs.premises;
  std::vector<model::Typed> given;
  given.reserve(inputs.size());
  for (const std::optional<HostInput> &input : inputs)
    given.push_back(input ? model::Typed{findTerm(programs, graph, *input), input->type}
                          : model::Typed());
  // To leave a clause out only makes the claim stronger.
  std::vector<model::Contract::Clause> clauses = contract.clauses;
  std::erase_if(clauses, [&](const model::Contract::Clause &clause) {
    return std::ranges::any_of(clause.names,
                               [&](uint32_t name) { return given[name].value == kNoTerm; });
  });

  std::vector<model::Typed> defined = given;
  for (const model::Contract::Clause &clause : clauses)
    if (auto definition = contract.buildDefinition(graph, clause, defined))
      if (auto [name, term] = *definition;
          !graph.bitsOf(given[name].value) &&
          assumed.definitions.emplace(given[name].value, term).second)
        defined[name].value = term;
  for (const std::vector<model::Typed> *values : {&given, &defined})
    for (const model::Contract::Clause &clause : clauses)
      assumed.condition = graph.both(assumed.condition, contract.build(graph, clause, *values));
  for (const std::optional<HostInput> &input : inputs)
    if (input && input->kind == HostInput::Kind::Workgroups)
      assumed.condition =
          graph.both(assumed.condition, liesInDispatch(programs, graph, input->number));
  // Nothing may be proved from what cannot hold.
  return assumed.condition == kFalse ? Assumed() : assumed;
}

} // namespace spvrt::prove
