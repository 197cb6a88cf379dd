#pragma once

#include "harness/Shader.h"

namespace spvrt::harness {

/// Writes a module with one entry point, from nothing or around the declarations of a shader.
/// The entry point keeps its name, and becomes the function between `beginMain` and `finish`.
class Editor {
public:
  explicit Editor(Model model);
  /// Copies all but the functions and the other entry points.
  explicit Editor(const Shader &shader);

  using Operands = std::vector<uint32_t>;

  Id newId() { return bound++; }
  void capability(spv::Capability capability);
  void extension(std::string_view extensionName);
  void mode(spv::ExecutionMode mode, const Operands &operands = {});
  void decorate(Id id, spv::Decoration decoration, const Operands &operands = {});
  void decorateMember(Id id, uint32_t member, spv::Decoration decoration,
                      const Operands &operands = {});

  /// Arrays and structs are new each time, and other types are shared.
  Id type(Op op, const Operands &operands = {});
  Id type(Scalar scalar, uint32_t count = 1);
  Id uintType() { return type(plan::kUint32); }
  Id pointerType(spv::StorageClass storage, Id pointee);
  Id constant(uint32_t value);
  Id variable(spv::StorageClass storage, Id contents, Id initializer = 0);
  /// A private word that starts as 0.
  Id counter() { return variable(spv::StorageClass::Private, uintType(), constant(0)); }
  /// A storage buffer of words, in set 0.
  Id wordBuffer(uint32_t binding, bool readOnly);

  // These append to the code.
  void copy(const Instruction &instruction);
  void emit(Op op, const Operands &operands = {});
  Id compute(Op op, Id resultType, const Operands &operands);
  Id load(Id pointer) { return compute(Op::OpLoad, uintType(), {pointer}); }
  Id add(Id a, Id b) { return compute(Op::OpIAdd, uintType(), {a, b}); }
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

  bool usesVulkanMemoryModel() const { return vulkanMemoryModel; }

private:
  const Shader *shader = nullptr;
  Model model;
  std::string name = "main";
  uint32_t version = 0x10000;
  Id bound = 1;
  Id main = 0;
  bool vulkanMemoryModel = false;
  std::set<uint32_t> capabilities;
  std::vector<Id> interface;
  Words extensions, preamble, modes, debug, annotations, globals, code;
  /// By opcode and operands.
  std::map<Operands, Id> types;
  std::map<uint32_t, Id> constants;
  std::map<spv::BuiltIn, Id> builtins;
};

} // namespace spvrt::harness
