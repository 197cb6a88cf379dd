// What counts although it is never executed: Vulkan goes by "static use" for bindings and some
// built-ins, and a driver may act on an assertion wherever it stands.

#include "prove/interface/Version.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

using spv::BuiltIn;

/// The bindings that the code names and the built-ins that it writes, each with its description.
std::map<std::string, std::string> findNamed(const Version &version) {
  std::map<std::string, std::string> named;
  std::set<std::pair<Id, std::optional<uint32_t>>> seen;
  for (const scalar::Access &access : version.program.accesses) {
    bool isOutput = access.variable && access.writes &&
                    version.declared.storage(access.variable) == StorageClass::Output;
    if (!isOutput && !version.declared.decoration(access.variable, Decoration::Binding))
      continue;
    MemoryPart place = version.staticPlaceOf(access);
    if (std::optional<uint32_t> builtIn = version.builtInOf(place);
        (!isOutput || builtIn) && seen.emplace(place.root, builtIn).second)
      named.emplace(version.keyOf(place), version.describe(place));
  }
  return named;
}

/// The input for which a fragment shader runs once for each sample, if it names one.
std::optional<std::string> findSampleShading(const Version &version) {
  const model::Module &module = version.declared;
  for (Id variable : version.entry.variables) {
    if (version.entry.model != model::Model::Fragment ||
        module.storage(variable) != StorageClass::Input)
      continue;
    for (const model::Slot &slot : model::StageVariable(version.entry, variable).slots)
      if (slot.address.builtIn == BuiltIn::SampleId ||
          slot.address.builtIn == BuiltIn::SamplePosition)
        return "the built-in input " + enumerantName("BuiltIn", uint32_t(*slot.address.builtIn));
      else if (slot.has(Decoration::Sample))
        return "an input that is decorated Sample";
  }
  return std::nullopt;
}

/// What the code asserts without a check, in the words of the specification.
std::set<std::string> findAssertions(const Version &version) {
  using Loop = spv::LoopControlMask;
  constexpr uint32_t kOfLoops = uint32_t(Loop::DependencyInfinite) |
                                uint32_t(Loop::DependencyLength) | uint32_t(Loop::MinIterations) |
                                uint32_t(Loop::MaxIterations) | uint32_t(Loop::IterationMultiple);
  const model::Module &module = version.declared;
  std::set<std::string> assertions;
  for (const auto &[function, body] : version.entry.functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      uint32_t mask = op == Op::OpLoopMerge ? instruction.operand(2) & kOfLoops
                      : op == Op::OpFunction
                          ? instruction.operand(0) & uint32_t(spv::FunctionControlMask::Pure |
                                                              spv::FunctionControlMask::Const)
                          : 0;
      for (uint32_t bit = 1, parameter = 3; mask != 0; mask &= ~bit, bit <<= 1)
        if ((mask & bit) != 0) {
          const binary::Enumerant &flag =
              *instruction.operands[op == Op::OpLoopMerge ? 2 : 0].kind->find(bit);
          assertions.insert(formatted(
              "{}{}", flag.name,
              flag.parameters.empty() ? "" : formatted(" {}", instruction.operand(parameter++))));
        }
      // The prover itself checks that integer arithmetic does not wrap.
      for (const model::Module::Decorated &each : module.decorations(instruction.result))
        if (each.kind == Decoration::Uniform || each.kind == Decoration::UniformId ||
            ((each.kind == Decoration::NoSignedWrap || each.kind == Decoration::NoUnsignedWrap) &&
             instruction.isExtInst()))
          assertions.insert(enumerantName("Decoration", uint32_t(each.kind)));
    }
  return assertions;
}

} // namespace

void compareStaticUses(const Version &original, const Version &second, Changes &changes) {
  // The other rules have named each use that is executed.
  bool isReported = !changes.all.empty();
  std::map<std::string, std::string> before = findNamed(original);
  for (const auto &[key, name] : findNamed(second))
    if (!before.contains(key) && !isReported)
      changes.add("only the second version has code that refers to " + name);

  // Without inputs, the samples of a pixel differ only in how often memory is written.
  std::optional<std::string> old = findSampleShading(original), now = findSampleShading(second);
  bool isSeen = std::ranges::any_of(original.uses, [&](const Use &use) {
    StorageClass storage = original.storageOf(use);
    return use.isUsed() && (storage == StorageClass::Input ||
                            (use.access->writes && storage != StorageClass::Output));
  });
  if (old.has_value() != now.has_value() && (now || isSeen) && !isReported)
    changes.add(formatted("only the {} runs for each sample, as it reads {}",
                          old ? "original" : "second version", old ? *old : *now));

  std::set<std::string> known = findAssertions(original);
  for (const std::string &assertion : findAssertions(second))
    if (!known.contains(assertion))
      changes.add("only the second version asserts " + assertion);
}

} // namespace spvrt::interface
