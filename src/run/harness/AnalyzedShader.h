#pragma once

#include "model/view/Entry.h"
#include "model/view/Layout.h"
#include "run/plan/Scalar.h"
#include "spirv/edit/Editor.h"

#include <vulkan/vulkan_core.h>

#include <memory>
#include <set>

namespace spvrt::harness {

using edit::word;
using model::Id, model::Instruction, model::Op, model::Trait;
using model::isStd450;
using model::kWhole, model::Model, model::Module, model::Scalar, model::Specializations;
/// Thrown where no run can be made of a valid module. It ends in `makeJobs`, as a skip.
using model::Unsupported;

/// Thrown for an override that does not fit the module. It ends in `makeJobs`, as an error.
struct BadOverride : std::runtime_error {
  using std::runtime_error::runtime_error;
};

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

/// An entry point with what a run needs to know of its code. It owns its `module`, but not the
/// words.
class AnalyzedShader : public model::Entry {
public:
  /// `entry` counts the module's OpEntryPoint instructions.
  AnalyzedShader(WordSpan words, size_t entry, const Specializations &specializations);

  bool hasWorkgroups() const;
  /// Whether any function that it can call has such an instruction.
  bool has(Op op) const;
  /// The first variable of this storage class that its code names, or 0.
  Id variableIn(spv::StorageClass storage) const;
  /// The input variable that is this built-in, or 0.
  Id builtinInput(spv::BuiltIn which) const;

  WordSpan words;
  /// For each of `variables`, and each output that has an initializer.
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
  /// Each member of a block that it multiplies or divides as it is loaded, and that therefore is no
  /// address: the block's type, and the member's index.
  std::set<std::pair<Id, uint32_t>> factors;

private:
  AnalyzedShader(std::unique_ptr<const Module> own, WordSpan words, size_t entry);

  void findUses();
  void findAxes();
  void findFactors();

  std::unique_ptr<const Module> ownModule;
};

/// 0 for a model that is not run.
VkShaderStageFlagBits stageBitOf(Model model);

/// Whether a module has any built-in or instruction that concerns subgroups.
bool observesSubgroups(WordSpan words);

/// The names and models of a module's entry points.
std::vector<std::pair<std::string, Model>> entryPoints(WordSpan words);

} // namespace spvrt::harness
