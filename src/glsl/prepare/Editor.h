#pragma once

#include "binary/Module.h"
#include "glsl/Cross.h"

#include <list>
#include <map>
#include <unordered_map>

namespace spvrt::glsl {

using binary::Id;

/// An instruction that can be changed.
struct Inst {
  spv::Op opcode;
  /// 0 where there is none.
  Id type = 0;
  Id result = 0;
  Words operands;
  /// The indices of the operands that are ids. Empty for an instruction that was added.
  std::vector<uint16_t> ids;

  const binary::InstructionSpec &spec() const;
  /// The literal string that starts at an operand.
  std::string_view string(size_t index) const;
};

/// A valid module on its way to SPIRV-Cross, for one of its entry points. SPIRV-Cross does not mind
/// in which section a name or a decoration stands, or that the result would not validate.
class Editor {
public:
  using Position = std::list<Inst>::iterator;

  Editor(const binary::Module &module, const EntryPoint &entryPoint);

  Words words() const;

  Inst &definition(Id id) const { return *definitions.at(id); }
  Inst &typeOf(Id id) const { return definition(definition(id).type); }
  /// The component type of a vector or a matrix, or else the type itself.
  Inst &scalarOf(Id type) const;
  bool isConstant(Id id) const { return definition(id).spec().role == binary::Role::Constant; }

  /// The operand of a decoration of `id`, 0 if it takes none, or nothing if there is none.
  std::optional<uint32_t> decoration(Id id, spv::Decoration which) const;
  void decorate(Id id, spv::Decoration which);

  /// Finds or declares a type or a constant.
  Id declare(spv::Op opcode, Id type, const Words &operands);
  Id uintType(uint32_t width = 32) { return declare(spv::Op::OpTypeInt, 0, {width, 0}); }
  Id uintConstant(uint32_t value) { return declare(spv::Op::OpConstant, uintType(), {value}); }

  /// Declares a copy of a type right after it, with its decorations and the names of its members.
  Id duplicate(Id type);

  /// Adds an instruction to a function, with a new result if it has a type.
  Id insert(Position before, spv::Op opcode, Id type, Words operands);

  /// All before the first function, and the rest.
  std::list<Inst> globals, code;
  Id entryFunction = 0;
  Directions directions;

private:
  uint32_t version;
  Id bound;
  std::unordered_map<Id, Inst *> definitions;
  std::map<std::tuple<spv::Op, Id, Words>, Id> declared;
  std::map<std::pair<Id, spv::Decoration>, uint32_t> decorations;
};

} // namespace spvrt::glsl
