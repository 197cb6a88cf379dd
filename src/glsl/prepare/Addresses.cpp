// Pointers to PhysicalStorageBuffer. GLSL has them as buffer references, which point to blocks.

#include "glsl/prepare/Prepare.h"

#include "model/view/Layout.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using edit::word;
using spv::Decoration;
using spv::Op;
using Position = PreparedModule::Position;

constexpr uint32_t kPhysical = word(spv::StorageClass::PhysicalStorageBuffer);

bool isAddressType(const Inst &type) {
  return type.opcode == Op::OpTypePointer && type.operands[0] == kPhysical;
}

/// Whether an instruction reaches memory through its operand, and does not take it as a value.
bool dereferences(const Inst &inst, size_t operand) {
  if (inst.opcode == Op::OpCopyMemory || inst.opcode == Op::OpExtInst)
    return true;
  return inst.has(Trait::PlainAccessChain) || inst.opcode == Op::OpLoad ||
                 inst.opcode == Op::OpStore || inst.opcode == Op::OpArrayLength ||
                 inst.has(Trait::Atomic)
             ? operand == 0
             : inst.spec().accessesMemory();
}

/// The result of an access chain is a place, as a member is in GLSL. Any other address is a value.
class AddressLowering {
public:
  explicit AddressLowering(PreparedModule &editor) : editor(editor) {}

  void run() {
    for (auto it = editor.code.begin(); it != editor.code.end(); ++it)
      if (it->opcode == Op::OpPtrAccessChain && isAddress(it->result))
        step(it);
    for (Inst &inst : editor.code)
      for (uint16_t at : inst.ids)
        if (Id &id = inst.operands[at]; isAddress(id) &&
                                        editor.definition(id).has(Trait::PlainAccessChain) &&
                                        !dereferences(inst, at))
          id = asValue(id);
    wrapPointees();
  }

private:
  bool isAddress(Id id) const {
    Id type = editor.definition(id).type;
    return type != 0 && isAddressType(editor.definition(type));
  }

  Id wide(Position at, Id index) {
    Id type = editor.uintType(64);
    return editor.add(at, editor.typeOf(index).operands[0] == 64 ? Op::OpBitcast : Op::OpSConvert,
                      type, {index});
  }

  Id advance(Position at, Id address, Id index, uint32_t stride) {
    Id type = editor.uintType(64), bytes = editor.declare(Op::OpConstant, type, {stride, 0});
    if (index != 0)
      bytes = editor.add(at, Op::OpIMul, type, {wide(at, index), bytes});
    return editor.add(at, Op::OpIAdd, type, {address, bytes});
  }

  /// An address as a 64-bit integer, or 0 for a place within a matrix.
  Id numberOf(Position at, Id pointer) {
    const Inst &chain = editor.definition(pointer);
    if (!chain.has(Trait::PlainAccessChain))
      return editor.add(at, Op::OpConvertPtrToU, editor.uintType(64), {pointer});
    Id address = numberOf(at, chain.operands[0]), type = editor.pointeeOf(chain.operands[0]);
    for (Id index : WordSpan(chain.operands).subspan(1)) {
      Op outer = editor.given[type].opcode();
      if (address == 0 || outer == Op::OpTypeMatrix)
        return 0;
      bool isStruct = outer == Op::OpTypeStruct;
      model::Part part =
          model::childOf(editor.given, {type}, isStruct ? *editor.valueOf(index) : 0);
      address = isStruct ? advance(at, address, 0, part.offset)
                         : advance(at, address, index, model::strideOf(editor.given, {type}));
      type = part.type;
    }
    return address;
  }

  /// OpPtrAccessChain becomes arithmetic on the address, and then an ordinary chain.
  void step(Position at) {
    Id base = at->operands[0], type = editor.definition(base).type, number = numberOf(at, base);
    if (number == 0)
      return;
    number = advance(at, number, at->operands[1],
                     editor.decoration(type, Decoration::ArrayStride).value_or(0));
    if (at->operands.size() == 2) {
      *at = {Op::OpConvertUToPtr, at->type, at->result, {number}, {0}};
      return;
    }
    at->opcode = Op::OpAccessChain;
    at->operands.erase(at->operands.begin());
    at->operands[0] = editor.add(at, Op::OpConvertUToPtr, type, {number});
    at->ids.pop_back();
  }

  /// The address of a place, computed where the place is.
  Id asValue(Id place) {
    auto [entry, isNew] = values.try_emplace(place, place);
    Position after = std::next(std::ranges::find(editor.code, place, &Inst::result));
    if (Id number = isNew ? numberOf(after, place) : 0)
      entry->second =
          editor.add(after, Op::OpConvertUToPtr, editor.definition(place).type, {number});
    return entry->second;
  }

  void wrapPointees() {
    std::set<Id> valueTypes, usedByValue;
    for (const std::list<Inst> *section : {&editor.globals, &editor.code})
      for (const Inst &inst : *section) {
        if (!inst.has(Trait::PlainAccessChain))
          valueTypes.insert(inst.type);
        if (inst.spec().role == binary::Role::Type)
          for (uint16_t at : inst.ids) {
            valueTypes.insert(inst.operands[at]);
            if (!isAddressType(inst))
              usedByValue.insert(inst.operands[at]);
          }
        else if (inst.type != 0)
          usedByValue.insert(inst.type);
      }

    // For each type of address that now points to a block around its pointee, that of the place
    // within.
    std::map<Id, Id> placeTypes;
    for (auto it = editor.globals.begin(); it != editor.globals.end(); ++it) {
      if (!isAddressType(*it))
        continue;
      Id pointee = it->operands[1];
      if (editor.definition(pointee).opcode == Op::OpTypeStruct) {
        // SPIRV-Cross declares a struct either as a struct or as a buffer reference.
        if (usedByValue.contains(pointee))
          it->operands[1] = editor.duplicate(pointee);
        editor.decorate(it->operands[1], Decoration::Block);
      } else if (valueTypes.contains(it->result)) {
        placeTypes[it->result] = editor.declareBefore(it, Op::OpTypePointer, 0, it->operands, 1);
        it->operands[1] = editor.declareBefore(it, Op::OpTypeStruct, 0, {pointee});
        editor.decorate(it->operands[1], Decoration::Block);
        editor.decorateMember(it->operands[1], 0, Decoration::Offset, {0});
      }
    }
    for (Inst &inst : editor.code)
      if (inst.has(Trait::PlainAccessChain) && placeTypes.contains(inst.type))
        inst.type = placeTypes[inst.type];
    for (auto it = editor.code.begin(); it != editor.code.end(); ++it)
      for (uint16_t at : it->ids)
        if (auto found = placeTypes.find(editor.definition(it->operands[at]).type);
            found != placeTypes.end() && dereferences(*it, at))
          it->operands[at] = editor.add(it, Op::OpAccessChain, found->second,
                                        {it->operands[at], editor.constant(0)});
  }

  PreparedModule &editor;
  std::map<Id, Id> values;
};

} // namespace

Result<> dropVariablePointers(PreparedModule &editor) {
  auto isCapability = [](const Inst &inst) {
    return inst.opcode == Op::OpCapability &&
           (inst.operands[0] == word(spv::Capability::VariablePointers) ||
            inst.operands[0] == word(spv::Capability::VariablePointersStorageBuffer));
  };
  if (editor.globals.remove_if(isCapability) == 0)
    return {};
  for (const Inst &inst : editor.code)
    if (inst.type != 0 && editor.definition(inst.type).opcode == Op::OpTypePointer &&
        !inst.has(Trait::PlainAccessChain) && inst.opcode != Op::OpCopyObject &&
        (editor.storageOf(inst.result) == spv::StorageClass::StorageBuffer ||
         editor.storageOf(inst.result) == spv::StorageClass::Workgroup))
      return unsayable("a variable pointer, from Op" + std::string(inst.spec().name));
  for (const std::list<Inst> *section : {&editor.globals, &editor.code})
    for (const Inst &inst : *section)
      if (inst.opcode == Op::OpPtrEqual || inst.opcode == Op::OpPtrNotEqual ||
          inst.opcode == Op::OpPtrDiff ||
          (inst.opcode == Op::OpConstantNull &&
           editor.definition(inst.type).opcode == Op::OpTypePointer))
        return unsayable("a variable pointer, in Op" + std::string(inst.spec().name));
  return {};
}

void lowerAddresses(PreparedModule &editor) {
  if (std::ranges::any_of(editor.globals, isAddressType))
    AddressLowering(editor).run();
}

} // namespace spvrt::glsl
