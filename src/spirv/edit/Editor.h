#pragma once

#include "spirv/binary/Module.h"

#include <list>
#include <map>
#include <set>
#include <unordered_map>

namespace spvrt::edit {

using binary::Id;
using binary::Trait;

template <typename Enum>
constexpr uint32_t word(Enum value) {
  return static_cast<uint32_t>(value);
}

/// An instruction that can be changed.
struct Inst {
  spv::Op opcode;
  /// 0 where there is none.
  Id type = 0;
  Id result = 0;
  Words operands;
  /// The indices of the operands that are ids. Empty for an instruction that was added.
  std::vector<uint16_t> ids;
  /// Its number in the module that was given, from 1. 0 for an instruction that was added.
  uint32_t origin = 0;

  const binary::InstructionSpec &spec() const;
  /// Of the opcode itself, and not of what an OpExtInst calls.
  bool has(Trait trait) const { return spec().has(trait); }
  /// OpExtInst, or its variant that allows forward references.
  bool isExtInst() const;
  /// The literal string that starts at an operand.
  std::string_view string(size_t index) const;
};

/// A copy that can be changed, with no `origin`.
Inst copyOf(const binary::Instruction &instruction);

/// A module that is being rewritten, or written from nothing.
class Editor {
public:
  using Position = std::list<Inst>::iterator;

  /// An empty module of SPIR-V 1.0.
  Editor() = default;
  explicit Editor(const binary::Module &module);
  Editor(const Editor &) = delete;
  Editor &operator=(const Editor &) = delete;

  /// The binary, with `globals` sorted into the sections that the specification demands.
  Words words() const;

  /// Where an instruction of the module that was given stands, unless it has been erased.
  Position positionOf(const binary::Instruction &original) const {
    return positions[&original - firstOriginal];
  }
  Id newId() { return bound++; }

  Inst &definition(Id id) const { return *definitions.at(id); }
  Inst &typeOf(Id id) const { return definition(definition(id).type); }
  /// The component type of a vector or a matrix, or else the type itself.
  Inst &scalarOf(Id type) const;
  bool isConstant(Id id) const { return definition(id).spec().role == binary::Role::Constant; }

  /// The operand of a decoration of `id`, 0 if it takes none, or nothing if there is none.
  std::optional<uint32_t> decoration(Id id, spv::Decoration which) const;
  /// Does nothing if `id` has that decoration.
  void decorate(Id id, spv::Decoration which, Words operands = {});
  void decorateMember(Id id, uint32_t member, spv::Decoration which, Words operands = {});
  /// Gives `to` the decorations of the value `from`.
  void copyDecorations(Id from, Id to);
  void capability(spv::Capability which) { declare(spv::Op::OpCapability, 0, {word(which)}); }
  void extension(std::string_view name);

  /// Finds or declares a capability, a type or a constant. Arrays and structs are new each time.
  Id declare(spv::Op opcode, Id type, const Words &operands);
  Id type(spv::Op opcode, const Words &operands = {}) { return declare(opcode, 0, operands); }
  Id pointerType(spv::StorageClass storage, Id pointee) {
    return type(spv::Op::OpTypePointer, {word(storage), pointee});
  }
  Id boolType() { return type(spv::Op::OpTypeBool); }
  Id uintType(uint32_t width = 32) { return declare(spv::Op::OpTypeInt, 0, {width, 0}); }
  Id constant(uint32_t value) { return declare(spv::Op::OpConstant, uintType(), {value}); }

  /// Declares a copy of a type right after it, with its decorations and the names of its members.
  Id duplicate(Id type);
  /// Removes the instructions with these results, and their names and decorations, from a section.
  void eraseResults(const std::set<Id> &ids, std::list<Inst> &section);

  /// Adds an instruction to a function, with a new result if it has a type.
  Id insert(Position before, spv::Op opcode, Id type, Words operands);
  /// These add an instruction before `cursor`.
  void emit(spv::Op opcode, Words operands = {}) { insert(cursor, opcode, 0, std::move(operands)); }
  Id compute(spv::Op opcode, Id type, Words operands) {
    return insert(cursor, opcode, type, std::move(operands));
  }
  void label(Id id) { define(*code.emplace(cursor, spv::Op::OpLabel, 0, id)); }

  /// All before the first function, in any order of sections, and the rest.
  std::list<Inst> globals, code;
  Position cursor = code.end();
  uint32_t version = 0x10000;

protected:
  /// Makes an instruction that was added known by its result, which is returned.
  Id define(Inst &inst);

private:
  Id bound = 1;
  const binary::Instruction *firstOriginal = nullptr;
  std::vector<Position> positions;
  /// What `eraseResults` removed stays where `definition` can find it.
  std::list<Inst> erased;
  std::unordered_map<Id, Inst *> definitions;
  std::map<std::tuple<spv::Op, Id, Words>, Id> declared;
  std::map<std::pair<Id, spv::Decoration>, uint32_t> decorations;
};

} // namespace spvrt::edit
