#pragma once

#include "run/harness/AnalyzedShader.h"
#include "spirv/edit/Editor.h"

#include <functional>

namespace spvrt::harness {

/// Gives a module a new function as its only entry point: the code between `beginMain` and
/// `finish`.
class EntryBuilder : public edit::Editor {
public:
  /// Starts from nothing.
  explicit EntryBuilder(Model model);
  /// Starts from a shader, whose name and execution modes the new entry point takes over.
  explicit EntryBuilder(const AnalyzedShader &shader) : EntryBuilder(shader, false) {}
  /// With `keepsMain` the shader's own function stays the entry point, and there is no `beginMain`.
  EntryBuilder(const AnalyzedShader &shader, bool keepsMain);

  void mode(spv::ExecutionMode mode, Words operands = {});
  using Editor::type;
  Id type(Scalar scalar, uint32_t count = 1);
  Id variable(spv::StorageClass storage, Id contents, Id initializer = 0);
  /// This module's type for one of `from`. Unless that is this module, it is declared alike, with
  /// the decorations by which stages match their variables.
  Id mirror(const Module &from, Id type);
  /// Gives a variable those decorations of one of `from`.
  void mirrorDecorations(const Module &from, Id source, Id target, uint32_t member = kWhole);
  /// Removes types and global variables, with their names and decorations.
  void remove(const std::set<Id> &ids);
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
  /// An integer of any type, cut or extended to a word.
  Id asWord(Id integer);
  Id atomic(Op op, Id pointer, Id value);
  Id atomicScope();
  /// The scalar that a record holds in the word `low` and, if it has 64 bits, `high`.
  Id fromWords(Scalar scalar, Id low, Id high);
  /// The reverse. The second word is 0 unless the scalar has 64 bits.
  std::array<Id, 2> toWords(Scalar scalar, Id value);
  /// Loads a built-in input, whatever its signedness, as `count` such scalars.
  Id builtin(spv::BuiltIn which, Scalar scalar = plan::kUint32, uint32_t count = 1);

  /// The number of the invocation's workgroup, or in a ray stage that of its ray, in the launch.
  Id gridIndex();
  Id isFirstInWorkgroup() {
    return test(Op::OpIEqual, builtin(spv::BuiltIn::LocalInvocationIndex), constant(0));
  }
  /// For a whole workgroup and its memory.
  void barrier();
  /// Loads from a buffer of words, and stores to one.
  Id loadWord(Id buffer, Id first, uint32_t place = 0) {
    return load(wordPointer(buffer, add(first, constant(place))));
  }
  void storeWord(Id buffer, Id first, uint32_t place, Id value) {
    emit(Op::OpStore, {wordPointer(buffer, add(first, constant(place))), value});
  }

  // These add blocks, so they belong in a function of the builder's own.
  void when(Id condition, const std::function<void()> &body);
  /// A loop from `first` to below `end`.
  void forRange(Id first, uint32_t end, uint32_t step, const std::function<void(Id)> &body);

  /// Adds a function that returns nothing, and leaves the cursor where it was.
  Id function(const Words &parameterTypes, const std::function<void(const Words &)> &body);
  void call(Id function, Words arguments = {});

  void beginMain();
  /// Calls the function that was the entry point.
  void callShader() { call(shader->function()); }
  /// Ends the new function, if it has not ended itself.
  Words finish();
  /// Makes the workgroups of a shader one invocation each.
  void shrinkWorkgroup();
  /// The `origin` of each instruction in the functions.
  std::vector<uint32_t> origins() const;

  /// Whether the module has the capability for arithmetic on such numbers.
  bool canCompute(Scalar scalar) const;
  bool usesVulkanMemoryModel() const { return vulkanMemoryModel; }

private:
  const AnalyzedShader *shader = nullptr;
  Model model;
  std::string name = "main";
  Id main = newId();
  bool vulkanMemoryModel = false;
  Words interface;
  std::map<spv::BuiltIn, Id> builtins;
  std::map<Id, Id> mirrors;
};

} // namespace spvrt::harness
