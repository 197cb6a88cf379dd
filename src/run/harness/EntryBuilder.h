#pragma once

#include "run/harness/Shader.h"
#include "spirv/edit/Editor.h"

namespace spvrt::harness {

/// Gives a module a new function as its only entry point: the code between `beginMain` and
/// `finish`.
class EntryBuilder : public edit::Editor {
public:
  /// Starts from nothing.
  explicit EntryBuilder(Model model);
  /// Starts from a shader, whose name and execution modes the new entry point takes over.
  explicit EntryBuilder(const Shader &shader);

  void mode(spv::ExecutionMode mode, Words operands = {});
  using Editor::type;
  Id type(Scalar scalar, uint32_t count = 1);
  Id variable(spv::StorageClass storage, Id contents, Id initializer = 0);
  /// A private word that starts as 0.
  Id counter() { return variable(spv::StorageClass::Private, uintType(), constant(0)); }
  /// A storage buffer of words, in set 0.
  Id wordBuffer(uint32_t binding, bool readOnly);

  // These add code at the cursor.
  Id load(Id pointer) { return compute(Op::OpLoad, uintType(), {pointer}); }
  Id add(Id a, Id b) { return compute(Op::OpIAdd, uintType(), {a, b}); }
  /// An operation on two words that gives a word, or a boolean.
  Id apply(Op op, Id a, Id b) { return compute(op, uintType(), {a, b}); }
  Id test(Op op, Id a, Id b) { return compute(op, boolType(), {a, b}); }
  Id select(Id condition, Id a, Id b) {
    return compute(Op::OpSelect, uintType(), {condition, a, b});
  }
  /// `a * factor + b`
  Id scale(Id a, uint32_t factor, Id b);
  Id wordPointer(Id buffer, Id wordIndex);
  /// The scalar that a record holds in the word `low` and, if it has 64 bits, `high`.
  Id fromWords(Scalar scalar, Id low, Id high);
  /// Loads a built-in input, whatever its signedness, as `count` such scalars.
  Id builtin(spv::BuiltIn which, Scalar scalar = plan::kUint32, uint32_t count = 1);

  void beginMain();
  /// Calls the function that was the entry point.
  void callShader();
  Words finish();
  /// Makes the workgroups of a compute shader one invocation each.
  void shrinkWorkgroup();

  /// Whether the module has the capability for arithmetic on such numbers.
  bool canCompute(Scalar scalar) const;
  bool usesVulkanMemoryModel() const { return vulkanMemoryModel; }

private:
  const Shader *shader = nullptr;
  Model model;
  std::string name = "main";
  Id main = newId();
  bool vulkanMemoryModel = false;
  Words interface;
  std::map<spv::BuiltIn, Id> builtins;
};

} // namespace spvrt::harness
