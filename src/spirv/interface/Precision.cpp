#include "spirv/interface/Version.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

const std::string kRelaxed = "RelaxedPrecision", kNoContraction = "NoContraction";
/// The kinds that gather others, so that a rewrite with other operations does not hide a change.
const std::string kArithmetic = "float arithmetic", kValue = "a value";

/// For each kind of operation, the combinations of decorations that occur on it.
using Decorated = std::map<std::string, std::set<std::set<std::string>>>;

std::set<std::string> traitsOf(const Declarations &declared, Id id) {
  std::set<std::string> traits;
  for (const auto &[kind, arguments] : declared.decorations(id))
    if (kind == Decoration::NoContraction || kind == Decoration::RelaxedPrecision)
      traits.insert(kind == Decoration::NoContraction ? kNoContraction : kRelaxed);
    else if (kind == Decoration::FPRoundingMode)
      traits.insert("FPRoundingMode " + enumerantName("FPRoundingMode", arguments[0]));
    else if (kind == Decoration::FPFastMathMode)
      traits.insert(formatted("FPFastMathMode {:#x}", arguments[0]));
  return traits;
}

/// The kinds that an instruction counts as.
std::vector<std::string> kindsOf(const Declarations &declared, const Instruction &inst) {
  Op op = inst.opcode();
  if (op == Op::OpFAdd || op == Op::OpFSub)
    return {kArithmetic, "an addition"};
  if (op == Op::OpFMul || (op >= Op::OpVectorTimesScalar && op <= Op::OpDot))
    return {kArithmetic, "a multiplication"};
  if (op == Op::OpFDiv || op == Op::OpFRem || op == Op::OpFMod)
    return {kArithmetic, "a division"};
  if (op == Op::OpFConvert)
    return {"a conversion"};
  if (inst.extended && declared[declared.scalarOf(inst.type)].opcode() == Op::OpTypeFloat)
    return {std::string(inst.extended->name)};
  return {};
}

Decorated decoratedIn(const Declarations &declared, const Slice &slice) {
  Decorated decorated;
  for (const Instruction *inst : slice.instructions) {
    // glslang declares some built-ins mediump, as their values are small.
    Id variable = inst->opcode() == Op::OpLoad ? inst->operand(0) : inst->result;
    if (declared.decoration(variable, Decoration::BuiltIn) && declared.isVariable(variable) &&
        declared.storageOf(variable) == StorageClass::Input)
      continue;
    std::set<std::string> traits = traitsOf(declared, inst->result);
    for (const std::string &kind : kindsOf(declared, *inst))
      decorated[kind].insert(traits);
    // Optimizers move RelaxedPrecision from a variable, a member or a function to a value.
    bool isRelaxed = traits.contains(kRelaxed);
    if (inst->opcode() == Op::OpFunctionCall)
      isRelaxed |= traitsOf(declared, inst->operand(0)).contains(kRelaxed);
    for (uint32_t i = 0; inst->opcode() == Op::OpTypeStruct && i < inst->operands.size(); ++i)
      isRelaxed |= declared.decoration(inst->result, Decoration::RelaxedPrecision, i).has_value();
    decorated[kValue].insert(isRelaxed ? std::set{kRelaxed} : std::set<std::string>());
  }
  return decorated;
}

/// The first kind that changes and how, such as `an addition` and `loses NoContraction`.
std::optional<std::pair<std::string, std::string>> differenceOf(const Decorated &before,
                                                                const Decorated &after) {
  for (const auto &[kind, old] : before) {
    auto found = after.find(kind);
    if (found == after.end())
      continue;
    const auto &now = found->second;
    std::set<std::string> traits;
    for (const auto *side : {&old, &now})
      for (const std::set<std::string> &combination : *side)
        traits.insert(combination.begin(), combination.end());
    for (const std::string &trait : traits) {
      auto hasTrait = [&](const std::set<std::string> &own) { return own.contains(trait); };
      bool hadSome = std::ranges::any_of(old, hasTrait),
           hadAll = std::ranges::all_of(old, hasTrait);
      bool hasSome = std::ranges::any_of(now, hasTrait),
           hasAll = std::ranges::all_of(now, hasTrait);
      if (trait != kRelaxed && ((hadSome && !hasSome) || (hadAll && !hasAll)))
        return std::pair(kind, "loses " + trait);
      if (trait != kNoContraction && !hadSome && hasSome)
        return std::pair(kind, "gains " + trait);
    }
  }
  return std::nullopt;
}

struct Destination {
  std::string name;
  std::vector<const Instruction *> writes;
};

std::map<std::string, Destination> destinationsOf(const Version &version) {
  std::map<std::string, Destination> destinations;
  for (const Instruction *inst : version.effects)
    for (const Access &access : version.code.accessesOf(*inst))
      for (const Place &place : access.places)
        if (access.writes) {
          Destination &destination = destinations[version.keyOf(place)];
          destination.name = version.describe(place);
          destination.writes.push_back(inst);
        }
  return destinations;
}

Decorated decoratedBefore(const Version &version, const Destination &destination) {
  return decoratedIn(version.declared, Slice(version.code, version.constants, destination.writes,
                                             Slice::Follow::Values));
}

} // namespace

void comparePrecision(const Version &original, const Version &second, Changes &changes) {
  Decorated before = decoratedIn(original.declared, original.used),
            after = decoratedIn(second.declared, second.used);
  auto isPlain = [](const auto &entry) {
    return entry.second.size() == 1 && entry.second.begin()->empty();
  };
  if (std::ranges::all_of(before, isPlain) && std::ranges::all_of(after, isPlain))
    return;

  size_t known = changes.all.size();
  std::map<std::string, Destination> destinations = destinationsOf(second);
  for (const auto &[key, old] : destinationsOf(original))
    if (auto now = destinations.find(key); now != destinations.end())
      if (auto difference =
              differenceOf(decoratedBefore(original, old), decoratedBefore(second, now->second)))
        changes.add(
            formatted("{} on the way to {} {}", difference->first, old.name, difference->second));
  // This also covers what decides a branch, and outputs that are declared differently.
  if (auto difference = differenceOf(before, after); difference && changes.all.size() == known)
    changes.add(formatted("{} {}", difference->first, difference->second));
}

} // namespace spvrt::interface
