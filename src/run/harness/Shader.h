#pragma once

#include "run/harness/Index.h"

#include <vulkan/vulkan_core.h>

#include <array>
#include <set>

namespace spvrt::harness {

using Model = spv::ExecutionModel;

/// What an entry point's code does with a global variable.
struct Use {
  bool written = false;
  bool atomic = false;
  /// An image or sampler that takes part in a depth comparison.
  bool compared = false;
  /// A sampler that is applied to an image of integers.
  bool integer = false;
  /// An array whose index is not a constant.
  bool indexed = false;
};

/// One entry point of a module, and what it can reach.
class Shader {
public:
  /// `entry` counts the module's OpEntryPoint instructions.
  Shader(WordSpan words, size_t entry, const Specializations &specializations);

  /// The operands of an execution mode, with ids replaced by their values.
  std::optional<std::vector<uint32_t>> mode(spv::ExecutionMode which) const;
  uint32_t modeOr(spv::ExecutionMode which, uint32_t absent) const;
  std::array<uint32_t, 3> workgroupSize() const;
  bool hasWorkgroups() const;
  bool isRayStage() const {
    return model >= Model::RayGenerationKHR && model <= Model::CallableKHR;
  }
  /// Whether any function that it can call has such an instruction.
  bool has(Op op) const;
  /// The variables that OpEntryPoint lists.
  std::vector<Id> interface() const;
  /// The first variable of this storage class that its code names, or 0.
  Id variableIn(spv::StorageClass storage) const;
  /// The input variable that is this built-in, or 0.
  Id builtinInput(spv::BuiltIn which) const;

  WordSpan words;
  Index index;
  const Instruction *entryPoint = nullptr;
  Model model;
  std::string name;

  /// The functions that it can call, itself included, each from OpFunction to OpFunctionEnd.
  std::map<Id, std::span<const Instruction>> functions;
  /// The global variables that those functions name.
  std::map<Id, Use> uses;
  /// The axes along which it can tell workgroups or rays apart.
  std::array<bool, 3> axes{};
  /// Whether it has an instruction whose effect can be seen after a run.
  bool hasOutput = false;
  /// Whether any of those writes to a buffer or an image.
  bool writesMemory = false;
  /// The pointer type of its first conversion from an integer to an address, or 0.
  Id convertedAddress = 0;
  /// Whether it converts an address to an integer, as a test for null does.
  bool inspectsAddresses = false;

private:
  void findFunctions();
  void findUses();
  void findAxes();

  mutable std::optional<std::array<uint32_t, 3>> knownSize;
};

/// The operand through which an instruction writes, if it does.
std::optional<size_t> writtenOperand(const Instruction &instruction);

/// 0 for a model that is not run.
VkShaderStageFlagBits stageBitOf(Model model);

/// The names and models of a module's entry points.
std::vector<std::pair<std::string, Model>> entryPoints(WordSpan words);

} // namespace spvrt::harness
