#include "run/search/Assumptions.h"

#include "run/search/Parameters.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::search {
namespace {

using namespace harness;
using model::Contract, model::HostInput;
using Form = Contract::Name::Form;

/// How far a contract may move a runtime array, in bytes, and an axis of the dispatch.
constexpr uint64_t kLargestBuffer = 16 << 20, kMostWorkgroups = 4096;
constexpr uint64_t kTries = 4;

} // namespace

Assumptions::Assumptions(const Programs &programs, const Members &members)
    : premises{programs.constants.contract}, programs(programs) {
  std::vector<bool> fits;
  for (const Contract::Name &name : premises.contract.names) {
    std::optional<Slot> slot = bind(name, members, premises.inputs.emplace_back());
    fits.push_back(slot.has_value());
    slots.push_back(slot.value_or(Slot()));
    if (slot)
      overridden.insert("--assume " + name.spelling());
  }
  std::erase_if(premises.contract.clauses, [&](const Contract::Clause &clause) {
    return !std::ranges::all_of(clause.names, [&](uint32_t name) { return fits[name]; });
  });
  // The search changes one name at a time, so no two may be the same input.
  for (size_t name = 0; name < slots.size(); ++name)
    for (size_t other = 0; other < name; ++other)
      if (const Slot &a = slots[name], &b = slots[other];
          fits[name] && fits[other] && a.kind == b.kind && a.index == b.index &&
          (!a.member || a.member->offset == b.member->offset))
        throw BadOverride(formatted("the assumptions call one input both '{}' and '{}'",
                                    premises.contract.names[other].spelling(),
                                    premises.contract.names[name].spelling()));
}

bool Assumptions::locate(const Block &block, HostInput &input) const {
  const plan::Pipeline &pipeline = programs.draft->plan.pipelines.front();
  for (const plan::Binding &binding : pipeline.bindings)
    if (binding.elements.size() == 1 && binding.elements[0].resource == block.resource &&
        block.key == formatted("{}.{}", binding.set, binding.binding))
      input.setAndBinding = {binding.set, binding.binding};
  return input.setAndBinding || block.resource == pipeline.pushConstants;
}

std::optional<Assumptions::Slot> Assumptions::bindLength(const std::string &name,
                                                         HostInput &input) const {
  const Draft &draft = *programs.draft;
  std::optional<Slot> slot;
  for (const Block &block : draft.blocks) {
    plan::Field layout = draft.plan.resources[block.resource].layout;
    auto array = draft.arrays.find(block.resource);
    if (layout.members.empty())
      continue;
    const plan::Field &last = lastMember(layout);
    if ((array == draft.arrays.end() && last.count != UINT32_MAX) ||
        (name != block.key && name != block.variableName && name != block.typeName &&
         name != last.name && name != block.variableName + "." + last.name))
      continue;
    if (slot)
      throw BadOverride(formatted("'{}' names the runtime arrays of two buffers", name));
    uint64_t stride = std::max(last.stride, 1U);
    uint64_t length = (draft.plan.resources[block.resource].data.size() - last.offset) / stride;
    slot = {HostInput::Kind::Length, std::nullopt, block.resource};
    slot->unknown = {.bits = block.isGiven ? length : last.count,
                     .isFixed = block.isGiven || array->second.isFixed,
                     .most = std::max<uint64_t>(kLargestBuffer / stride, 1)};
    input = {.kind = HostInput::Kind::Length, .offset = last.offset, .stride = stride};
    if (!locate(block, input))
      input.stride = 0;
  }
  return slot;
}

std::optional<Assumptions::Slot> Assumptions::bind(const Contract::Name &name,
                                                   const Members &members,
                                                   std::optional<HostInput> &input) const {
  const Draft &draft = *programs.draft;
  if (name.form == Form::Length) {
    std::optional<Slot> slot = bindLength(name.text, input.emplace());
    if (input->stride == 0)
      input.reset();
    return slot;
  }
  if (name.form == Form::Dispatch) {
    if (!draft.plan.pipelines.front().isDispatched())
      return std::nullopt;
    auto axis = static_cast<uint32_t>(name.text[0] - 'x');
    if (draft.plan.pipelines.front().isCompute())
      input = {.kind = HostInput::Kind::Workgroups, .number = axis};
    return Slot{HostInput::Kind::Workgroups,
                std::nullopt,
                axis,
                {.isFixed = programs.inputs.dispatch.has_value(),
                 .most = kMostWorkgroups,
                 .step = programs.stage->roundUp(1, axis)}};
  }

  std::vector<Member> found =
      name.form == Form::Plain ? members.find(name.text) : std::vector<Member>();
  if ((input = programs.constants.find(name))) {
    if (!found.empty())
      throw BadOverride(
          formatted("'{}' is both a member and a specialization constant; write {}.{} "
                    "or spec({})",
                    name.text, found[0].block->key, name.text, input->number));
    return Slot{.index = input->number, .unknown = {input->type, input->bits, true}};
  }
  if (found.empty())
    return std::nullopt;
  if (found.size() > 1)
    throw BadOverride(
        formatted("an assumption needs one number, and '{}' stands for {}, such as {}", name.text,
                  found.size(), members.nameOf(found[0])));
  const Member &member = found[0];
  input = {.type = member.scalar, .offset = member.offset};
  if (!locate(*member.block, *input))
    input.reset();
  return Slot{HostInput::Kind::Member, member, member.block->resource, {member.scalar}};
}

std::vector<Member> Assumptions::namedMembers() const {
  std::vector<Member> named;
  for (const Slot &slot : slots)
    if (slot.member)
      named.push_back(*slot.member);
  return named;
}

bool Assumptions::namesLength(uint32_t resource) const {
  return std::ranges::any_of(slots, [&](const Slot &slot) {
    return slot.kind == HostInput::Kind::Length && slot.index == resource;
  });
}

void Assumptions::solve(const Parameters &parameters, const plan::Launch &launch) {
  for (Slot &slot : slots) {
    if (!slot.member)
      continue;
    std::optional<uint64_t> given = parameters.givenValueOf(*slot.member);
    slot.unknown.isFixed = given.has_value();
    slot.unknown.bits = given.value_or(0);
    slot.index = given ? 0 : parameters.indexOf(*slot.member);
  }
  solution = read(launch);
  if (empty())
    return;
  try {
    if (model::Satisfier(premises.contract).solve(solution))
      return;
    // One by one, either they are all solved after all, or the one that is too much shows.
    Contract part = premises.contract;
    part.clauses.clear();
    for (const Contract::Clause &clause : premises.contract.clauses) {
      part.clauses.push_back(clause);
      if (model::Satisfier(part).solve(solution))
        continue;
      bool isHeld = std::ranges::any_of(clause.names,
                                        [&](uint32_t name) { return slots[name].unknown.isFixed; });
      throw BadOverride(
          formatted("no launch was found that satisfies the assumption '{}'{}{}", clause.text,
                    part.clauses.size() > 1 ? " and those before it" : "",
                    isHeld ? ", with the values that are given or are constants" : ""));
    }

  } catch (const Contract::TypeError &cause) {
    throw BadOverride(cause.what());
  }
}

std::vector<model::Unknown> Assumptions::read(const plan::Launch &launch) const {
  std::vector<model::Unknown> unknowns;
  for (const Slot &slot : slots) {
    model::Unknown &unknown = unknowns.emplace_back(slot.unknown);
    if (slot.kind == HostInput::Kind::Workgroups) {
      unknown.bits = launch.arguments[slot.index];
      unknown.isFixed |= launch.source == plan::Launch::Source::Single;
    } else if (slot.kind == HostInput::Kind::Member && !unknown.isFixed) {
      unknown.bits = launch.values[slot.index];
    } else if (auto length = launch.lengths.find(slot.index);
               !unknown.isFixed && length != launch.lengths.end()) {
      unknown.bits = length->second;
    }
  }
  return unknowns;
}

void Assumptions::write(std::span<const model::Unknown> unknowns, plan::Launch &launch) const {
  for (size_t name = 0; name < slots.size(); ++name) {
    const Slot &slot = slots[name];
    if (slot.unknown.isFixed)
      continue;
    if (slot.kind == HostInput::Kind::Workgroups)
      launch.arguments[slot.index] = unknowns[name].bits;
    else if (slot.kind == HostInput::Kind::Member)
      launch.values[slot.index] = unknowns[name].bits;
    else
      launch.lengths[slot.index] = unknowns[name].bits;
  }
}

bool Assumptions::holdFor(const plan::Launch &launch) const {
  return empty() || !model::Satisfier(premises.contract).findBroken(read(launch));
}

void Assumptions::enforce(plan::Launch &launch, uint64_t seed) const {
  if (empty())
    return;
  for (uint64_t round = 0; round < kTries; ++round)
    if (std::vector<model::Unknown> unknowns = read(launch);
        model::Satisfier(premises.contract).repair(unknowns, seed + round))
      return write(unknowns, launch);
  write(solution, launch);
}

} // namespace spvrt::search
