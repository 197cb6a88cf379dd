// The term that each operation gives, and what it does to the state.

#include "prove/execute/Execution.h"

#include <algorithm>

namespace spvrt::prove {

using binary::Effect;
using binary::Trait;
using scalar::kNone;
using scalar::Op;

void Execution::require(scalar::Requirement requirement, Term condition, uint32_t instruction) {
  // What the second version needs on its last trip, it needs on the trip that stands for all.
  if (probingPasses == 0 && (isOriginal || lastTrips == 0) && !graph.implies(path, condition))
    behavior.obligations.push_back({requirement, condition, path, instruction});
}

Memories::Shared &Execution::memoryOf(uint32_t own) {
  Memories::Shared &memory = shared[own];
  if (memory.number == kNone) {
    uint32_t order = workgroupVariables++;
    memory.number = memories.numbered.size() + 1 + 2 * order + program.memories[own].isZeroed;
    if (memory.chain == kNone)
      memory.chain = memories.firstWorkgroupChain + order;
  }
  return memory;
}

Term Execution::contents(uint32_t chain) {
  return chain == Memories::kFixed ? initialMemory : graph.prune(read(state, chain), path);
}

Term Execution::get(uint32_t cell, std::span<const Term> dimensions) {
  if (dimensions.empty())
    return graph.prune(read(state, cell), path);
  uint64_t stride = *graph.bitsOf(dimensions[1]), count = *graph.bitsOf(dimensions[2]);
  if (std::optional<uint64_t> index = graph.bitsOf(dimensions[0]); index && *index < count)
    return get(cell + *index * stride, dimensions.subspan(3));
  graph.spend(count / 4);
  Terms operands{dimensions[0]};
  for (uint64_t index = 0; index < count; ++index)
    operands.push_back(get(cell + index * stride, dimensions.subspan(3)));
  return graph.pick(operands);
}

void Execution::set(uint32_t cell, std::span<const Term> dimensions, Term guard, Term value) {
  if (dimensions.empty())
    return cells.set(state, cell,
                     guard == kTrue ? value
                                    : graph.prune(graph.select(guard, value, get(cell, {})), path));
  uint64_t stride = *graph.bitsOf(dimensions[1]), count = *graph.bitsOf(dimensions[2]);
  std::optional<uint64_t> known = graph.bitsOf(dimensions[0]);
  for (uint64_t index = known.value_or(0); index < count && index == known.value_or(index);
       ++index) {
    Term isIt = graph.compare(Arithmetic::Equal, dimensions[0], graph.constant(32, index));
    if (Term where = graph.both(guard, isIt); where != kFalse)
      set(cell + index * stride, dimensions.subspan(3), where, value);
  }
}

Term Execution::publish() {
  std::vector<std::pair<uint64_t, Term>> written;
  for (const scalar::Program::Output &output : program.outputs)
    if (Term term = get(cellOf(output.cell), {}); graph.kindOf(term) != Kind::Undefined)
      written.emplace_back(output.key, term);
  std::ranges::sort(written);
  Terms outputs;
  for (auto [key, term] : written)
    outputs.push_back(graph.intern({.kind = Kind::Output, .data = key}, {term}));
  return graph.intern({.kind = Kind::Outputs, .operands = outputs});
}

/// A memory barrier adds nothing to a control barrier right after it that orders as much.
void Execution::dropRedundantBarrier(std::span<const Term> operands) {
  using Semantics = spv::MemorySemanticsMask;
  Term last = contents(Memories::kEffects);
  Node earlier = graph[last];
  if (earlier.kind != Kind::Call || graph.callOf(earlier).opcode != spv::Op::OpMemoryBarrier)
    return;
  for (uint32_t chain = Memories::kFirstChain; chain < memories.end; ++chain)
    if (contents(chain) != last)
      return;
  std::optional<uint64_t> scope = graph.bitsOf(operands[1]), ordered = graph.bitsOf(operands[2]);
  std::optional<uint64_t> ownScope = graph.bitsOf(earlier.operands[0]),
                          own = graph.bitsOf(earlier.operands[1]);
  // No other workgroup sees workgroup memory.
  bool staysInWorkgroup =
      scope == uint64_t(spv::Scope::Workgroup) && ownScope &&
      own == (uint64_t(Semantics::WorkgroupMemory) | uint64_t(Semantics::AcquireRelease));
  if (!own || !ordered || (*own & ~*ordered) != 0 ||
      (earlier.operands[0] != operands[1] && !staysInWorkgroup))
    return;
  for (uint32_t chain = 0; chain < memories.end; ++chain)
    cells.set(state, chain, earlier.operands[2 + chain]);
}

Term Execution::call(const scalar::Operation &operation, Terms operands) {
  const scalar::Call &own = program.calls[operation.index];
  if (callTags[operation.index] == kNone)
    callTags[operation.index] = graph.findCall(own);
  if (Node first = graph[operands.empty() ? kNoTerm : operands[0]];
      own.opcode == spv::Op::OpControlBarrier && first.kind == Kind::Constant)
    dropRedundantBarrier(operands);
  if (own.isConvergent) {
    ++convergentCalls;
    Terms together{path, contents(Memories::kInvocation)};
    together.insert(together.end(), counters.begin(), counters.end());
    operands.insert(operands.begin(), graph.intern({.kind = Kind::Token, .operands = together}));
  }
  bool isOrdered = own.effect == Effect::Ordered;
  bool emits = isOrdered && own.instruction->has(Trait::EmitsVertex);
  if (emits)
    operands.push_back(publish());
  for (uint32_t chain = 0; isOrdered && chain < memories.end; ++chain)
    operands.push_back(contents(chain));
  for (uint32_t memory : own.memories)
    if (!isOrdered)
      operands.push_back(contents(memoryOf(memory).chain));
  bool writes = own.effect == Effect::Writes && !own.memories.empty();
  Term term = graph.intern({.kind = Kind::Call,
                            .width = isOrdered || writes ? kMemory : kOpaque,
                            .tag = callTags[operation.index],
                            .operands = operands});

  if (writes)
    cells.set(state, memoryOf(own.memories[0]).chain, term);
  bool changesInvocation =
      own.instruction->has(Trait::ChangesInvocations) || own.instruction->has(Trait::CallsShaders);
  for (uint32_t chain = 0; isOrdered && chain < memories.end; ++chain)
    if (chain != Memories::kInvocation || changesInvocation)
      cells.set(state, chain, term);
  for (const scalar::Program::Output &output : program.outputs)
    if (emits)
      cells.set(state, cellOf(output.cell), kNoTerm);
  // What it needs of a pointer's memory or of a ray query's state is not known, so only the same
  // call shows that it may be made.
  if (own.memories.empty()
          ? own.effect == Effect::Writes
          : own.effect == Effect::Reads &&
                program.memories[own.memories[0]].kind != scalar::Memory::Kind::Texels)
    require(scalar::Requirement::Accessible, graph.opaque({Kind::Accessible, 1}, {term}),
            operation.instruction);
  return term;
}

Term Execution::execute(scalar::Value value) {
  Term term = compute(value);
  auto defined = assumed->definitions.find(term);
  return defined == assumed->definitions.end() ? term : defined->second;
}

Term Execution::compute(scalar::Value value) {
  const scalar::Operation &operation = program.operations[value];
  Terms &operands = scratch;
  operands.clear();
  for (scalar::Value operand : program.operandsOf(operation))
    operands.push_back(use(operand));
  auto opaque = [&](Kind kind, uint64_t data) {
    return graph.opaque({kind, operation.width, operation.arithmetic, 0, data, operands});
  };
  uint32_t cell = cellOf(operation.index);

  switch (operation.op) {
  case Op::Constant:
    return graph.constant(operation.width, operation.immediate);
  case Op::Undefined:
    return undefined(operation.width, uint64_t{1} << 32 | value);
  case Op::Specialization:
    return graph.opaque({.kind = Kind::Specialization,
                         .width = operation.width,
                         .tag = operation.index,
                         .data = operation.immediate});
  case Op::Input:
    if (operation.index != 0 && contents(Memories::kInvocation) != initialMemory)
      operands.push_back(contents(Memories::kInvocation));
    return opaque(Kind::Input, operation.immediate);
  case Op::Arithmetic:
    if (operation.index != 0)
      return opaque(Kind::Arithmetic, operation.index);
    if (operation.arithmetic == Arithmetic::Select)
      return graph.merge(std::array<Arm, 2>{{{operands[1], operands[0]},
                                             {operands[2], graph.negate(operands[0])}}},
                         path);
    return graph.apply(operation.arithmetic, operation.width, operands);
  case Op::Dot:
    return graph.dot(operands);
  case Op::Pick:
    return graph.pick(operands);
  case Op::Relax:
    return operands[0];

  case Op::Get:
    return get(cell, operands);
  case Op::Set:
    set(cell, std::span(operands).first(operands.size() - 1), kTrue, operands.back());
    if (probingPasses == 0 && graph.kindOf(operands.back()) == Kind::Constant)
      behavior.assignments.emplace_back(operands.back(), operation.instruction);
    return kNoTerm;
  case Op::Phi: {
    Term term = get(cell, {});
    cells.set(state, cell, kNoTerm);
    return term;
  }
  case Op::Forget:
    if (operation.immediate == 0)
      cells.set(state, memoryOf(operation.index).chain, kNoTerm);
    for (uint32_t offset = 0; offset < operation.immediate; ++offset)
      cells.set(state, cell + offset, kNoTerm);
    return kNoTerm;

  case Op::Address:
    return graph.address({memoryOf(operation.index).number, uint32_t(operation.immediate)},
                         operands[0], operands[1]);
  case Op::AddressBits:
    return opaque(Kind::AddressBits, 0);
  case Op::Length:
    return opaque(Kind::Length, operation.immediate);
  case Op::Accessible:
    return opaque(Kind::Accessible, 0);
  case Op::Load:
    if (program.hasHelpers && memoryOf(operation.index).chain < memories.end)
      return graph.opaque(
          {.kind = Kind::Load, .width = operation.width, .tag = 1, .data = operation.immediate},
          {contents(memoryOf(operation.index).chain), operands[0]});
    return graph.load(contents(memoryOf(operation.index).chain), operands[0], operation.width,
                      operation.immediate);
  case Op::Store: {
    uint32_t chain = memoryOf(operation.index).chain;
    Term after = graph.store(contents(chain), operands[0], operands[1], operation.immediate);
    cells.set(state, chain, after);
    return after;
  }
  case Op::Require:
    require(scalar::Requirement(operation.index), operands[0], operation.instruction);
    return kNoTerm;

  case Op::Call:
    return call(operation, operands);
  case Op::Part:
    break;
  }
  // The image of a sampled image is the one that it was made from.
  auto isResultOf = [&](Term call, spv::Op opcode) {
    return graph.kindOf(call) == Kind::Call && graph.callOf(graph[call]).opcode == opcode;
  };
  if (isResultOf(operands[0], spv::Op::OpImage))
    if (Node sampled = graph[graph[operands[0]].operands[0]];
        sampled.kind == Kind::Part && isResultOf(sampled.operands[0], spv::Op::OpSampledImage))
      return graph[sampled.operands[0]].operands[0];
  return opaque(Kind::Part, operation.index);
}

} // namespace spvrt::prove
