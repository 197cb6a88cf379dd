#include "run/harness/Heaps.h"

#include "run/harness/Images.h"
#include "run/harness/ScalarLayout.h"
#include "spirv/binary/Writer.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

namespace newer = model::newer;
using spv::Decoration;
using Storage = spv::StorageClass;

/// The sizes of descriptors are the driver's. An image's is taken as twice this.
constexpr uint32_t kDescriptorSize = 16;
/// Primes, so that no stride leads to one element only.
constexpr uint32_t kDescriptors = 13, kDataWords = 1021;
/// Arrays of different kinds on one binding are moved apart later.
enum HeapBinding : uint16_t { Resources = 900, Samplers, Integers, Floats };

class Lowerer {
public:
  Lowerer(const AnalyzedShader &shader, EntryBuilder &editor)
      : module(shader.module), editor(editor) {}

  bool run() {
    for (const Instruction &instruction : module.instructions()) {
      editor.cursor = editor.positionOf(instruction);
      if (isHeap(instruction.result))
        offsets[instruction.result] = editor.constant(0);
      if (isHeap(instruction.result) || isLaidOutByIds(instruction))
        dead.insert(instruction.result);
      if (instruction.spec->role != binary::Role::Annotation)
        visit(instruction);
    }
    if (!dead.empty())
      removeHeaps();
    return !dead.empty() || !arrays.empty();
  }

private:
  bool isHeap(Id id) const {
    std::optional<uint32_t> builtin = module.decoration(id, Decoration::BuiltIn);
    return builtin == word(newer::kSamplerHeap) || builtin == word(newer::kResourceHeap);
  }

  bool isLaidOutByIds(const Instruction &type) const {
    for (uint32_t member = 0; type.opcode() == Op::OpTypeStruct && member < type.operands.size();
         ++member)
      if (module.decoration(type.result, newer::kOffsetId, member))
        return true;
    return module.decoration(type.result, newer::kArrayStrideId).has_value();
  }

  void replace(Op opcode, Id type, Words operands) {
    edit::Inst &inst = *editor.cursor;
    inst = {opcode, type, inst.result, std::move(operands)};
    replaced.insert(inst.result);
  }

  /// Any invocation may take another descriptor from a heap.
  void markNonUniform(Id id) {
    nonUniform.insert(id);
    editor.decorate(id, Decoration::NonUniform);
  }

  bool hasOperandIn(const Instruction &instruction, const auto &ids) const {
    for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
      if (instruction.operands[operand].isId() && ids.contains(instruction.operand(operand)))
        return true;
    return false;
  }

  void visit(const Instruction &instruction) {
    Op op = instruction.opcode();
    if (op == newer::kConstantSizeOf) {
      Words size{kDescriptorSize << (module[instruction.operand(0)].opcode() == Op::OpTypeImage)};
      size.resize(module.scalar(instruction.type).bits == 64 ? 2 : 1);
      replace(Op::OpConstant, instruction.type, size);
    } else if (instruction.spec->role == binary::Role::Type) {
      if (op == newer::kTypeBuffer || hasOperandIn(instruction, dead))
        dead.insert(instruction.result);
    } else if (op == Op::OpConvertUToAccelerationStructureKHR) {
      Id address =
          editor.compute(Op::OpBitcast, editor.type(plan::kUint32, 2), {instruction.operand(0)});
      Id low = editor.apply(Op::OpCompositeExtract, address, 0);
      Id number = editor.scale(editor.apply(Op::OpCompositeExtract, address, 1), 5, low);
      replace(Op::OpLoad, instruction.type,
              {element(Storage::UniformConstant, instruction.type, number)});
      markNonUniform(instruction.result);
    } else if (op == Op::OpEntryPoint || op == Op::OpName) {
      return;
    } else if (hasOperandIn(instruction, offsets)) {
      visitHeapAccess(instruction);
    } else if (hasOperandIn(instruction, pointees)) {
      visitUntypedAccess(instruction);
    } else if (hasOperandIn(instruction, nonUniform) &&
               (instruction.has(Trait::AccessChain) || op == Op::OpCopyObject ||
                op == Op::OpSampledImage || op == Op::OpImage)) {
      markNonUniform(instruction.result);
    }
  }

  [[noreturn]] static void refuse(const Instruction &instruction) {
    throw Unsupported(formatted("no inputs can be made for this use of a descriptor heap: Op{}",
                                instruction.spec->name));
  }

  bool isDescriptor(Id type) const {
    Op op = module[type].opcode();
    return op == Op::OpTypeImage || op == Op::OpTypeSampler ||
           op == Op::OpTypeAccelerationStructureKHR;
  }

  void visitHeapAccess(const Instruction &instruction) {
    Op op = instruction.opcode();
    auto descriptor = [&](Storage storage, Id type, size_t operand) {
      return element(storage, type,
                     editor.apply(Op::OpUDiv, offsets.at(instruction.operand(operand)),
                                  editor.constant(kDescriptorSize)));
    };
    if (instruction.has(Trait::UntypedAccessChain) || op == Op::OpCopyObject) {
      Id offset = op == Op::OpCopyObject ? offsets[instruction.operand(0)] : offsetOf(instruction);
      replace(Op::OpCopyObject, editor.uintType(), {offset});
      offsets[instruction.result] = instruction.result;
      return;
    }
    if (op == newer::kBufferPointer) {
      const Instruction &pointer = module[instruction.type];
      Id block = pointer.opcode() == Op::OpTypePointer ? pointer.operand(1) : blockOf(instruction);
      // spirv-val looks at the layout of a block only if a variable holds it.
      if (!hasScalarLayout(module, block))
        throw Unsupported("a block in a descriptor heap lacks a valid offset or stride");
      Id chosen = descriptor(Storage(pointer.operand(0)), block, 0);
      replace(Op::OpCopyObject, editor.definition(chosen).type, {chosen});
      if (pointer.opcode() != Op::OpTypePointer)
        pointees[instruction.result] = block;
    } else if (op == newer::kUntypedImageTexelPointer) {
      Id image = instruction.operand(0);
      replace(Op::OpImageTexelPointer, editor.pointerType(Storage::Image, module[image].operand(0)),
              {descriptor(Storage::UniformConstant, image, 1), instruction.operand(2),
               instruction.operand(3)});
    } else if (op != Op::OpLoad) {
      refuse(instruction);
    } else if (isDescriptor(instruction.type)) {
      replace(Op::OpLoad, instruction.type,
              {descriptor(Storage::UniformConstant, instruction.type, 0)});
    } else {
      return loadData(instruction);
    }
    markNonUniform(instruction.result);
  }

  Id offsetOf(const Instruction &chain) {
    Id offset = offsets.at(chain.operand(1)), type = chain.operand(0);
    for (size_t operand = 2; operand < chain.operands.size(); ++operand) {
      bool isStruct = module[type].opcode() == Op::OpTypeStruct;
      uint32_t member = isStruct ? module.value(chain.operand(operand))[0] : kWhole;
      Id part = module.part(type, member);
      std::optional<Id> given =
          module.decoration(type, isStruct ? newer::kOffsetId : newer::kArrayStrideId, member);
      uint32_t literal = isStruct ? model::childOf(module, {type}, member).offset
                                  : model::strideOf(module, {type});
      bool hasLiteral =
          isStruct ? module.decoration(type, Decoration::Offset, member).has_value() : literal != 0;
      if (!hasLiteral && !given)
        refuse(chain);
      if (!isStruct && isDescriptor(part))
        dead.insert(type); // Only in a heap may an array of descriptors have a stride.
      Id step = hasLiteral ? editor.constant(literal) : editor.asWord(*given);
      offset = editor.add(
          offset,
          isStruct ? step : editor.apply(Op::OpIMul, step, editor.asWord(chain.operand(operand))));
      type = part;
    }
    return offset;
  }

  /// The block as which the code sees a buffer's untyped pointer.
  Id blockOf(const Instruction &pointer) const {
    for (const Instruction *user = &pointer; user->opcode() != Op::OpFunctionEnd; ++user)
      if ((user->has(Trait::UntypedAccessChain) || user->opcode() == newer::kUntypedArrayLength) &&
          user->operand(1) == pointer.result &&
          module.decoration(user->operand(0), Decoration::Block))
        return user->operand(0);
    refuse(pointer);
  }

  /// Gives the pointers into a buffer their types. One that is seen as another type has none.
  void visitUntypedAccess(const Instruction &access) {
    bool isChain = access.has(Trait::UntypedAccessChain);
    if (!isChain && access.opcode() != newer::kUntypedArrayLength) {
      Op op = access.opcode();
      Id seen = op == Op::OpStore         ? module[access.operand(1)].type
                : op == Op::OpAtomicStore ? module[access.operand(3)].type
                                          : access.type;
      if (!pointees.contains(access.operand(0)) || pointees[access.operand(0)] != seen)
        refuse(access);
      return;
    }
    Id type = access.operand(0);
    if (pointees[access.operand(1)] != type)
      refuse(access);
    Words operands(access.words.begin() + 4, access.words.end());
    if (!isChain)
      return replace(Op::OpArrayLength, access.type, operands);
    for (Id at : std::span(operands).subspan(1))
      type = module.part(type, module.value(at).empty() ? 0 : module.value(at)[0]);
    replace(Op::OpAccessChain, editor.pointerType(Storage(module[access.type].operand(0)), type),
            operands);
    pointees[access.result] = type;
    markNonUniform(access.result);
  }

  Id declareVariable(Storage storage, Id type, HeapBinding binding, std::string_view name) {
    Id variable = editor.variable(storage, type);
    editor.decorate(variable, Decoration::DescriptorSet, {0});
    editor.decorate(variable, Decoration::Binding, {binding});
    Words operands{variable};
    binary::appendString(operands, name);
    editor.declare(Op::OpName, 0, operands);
    return variable;
  }

  /// A pointer to the descriptor of a type that stands for the one with this number.
  Id element(Storage storage, Id type, Id number) {
    Id &array = arrays[{storage, type}];
    if (!array) {
      bool isSampler = module[type].opcode() == Op::OpTypeSampler;
      array = declareVariable(storage,
                              editor.type(Op::OpTypeArray, {type, editor.constant(kDescriptors)}),
                              isSampler ? Samplers : Resources, "heap");
      allowIndexing(storage, type);
    }
    Id at = editor.apply(Op::OpUMod, number, editor.constant(kDescriptors));
    Id pointer = editor.compute(Op::OpAccessChain, editor.pointerType(storage, type), {array, at});
    editor.decorate(at, Decoration::NonUniform);
    editor.decorate(pointer, Decoration::NonUniform);
    return pointer;
  }

  void allowIndexing(Storage storage, Id type) {
    using enum spv::Capability;
    // By VkDescriptorType.
    constexpr std::array kCapabilities{
        SampledImageArrayNonUniformIndexing,       SampledImageArrayNonUniformIndexing,
        SampledImageArrayNonUniformIndexing,       StorageImageArrayNonUniformIndexing,
        UniformTexelBufferArrayNonUniformIndexing, StorageTexelBufferArrayNonUniformIndexing,
        UniformBufferArrayNonUniformIndexing,      StorageBufferArrayNonUniformIndexing};
    VkDescriptorType kind = storage == Storage::Uniform         ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                            : storage == Storage::StorageBuffer ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                            : module[type].opcode() == Op::OpTypeImage
                                ? ImageType(module, type).descriptorType()
                                : VK_DESCRIPTOR_TYPE_SAMPLER;
    if (kind >= kCapabilities.size())
      throw Unsupported("no inputs can be made for input attachments in a descriptor heap");
    editor.capability(kCapabilities[kind]);
    editor.capability(ShaderNonUniform);
    editor.extension("SPV_EXT_descriptor_indexing");
  }

  /// A heap may hold numbers between its descriptors.
  void loadData(const Instruction &load) {
    bool isVector = module[load.type].opcode() == Op::OpTypeVector;
    Id type = isVector ? module.element(load.type) : load.type;
    Scalar scalar = module.scalar(type);
    if (scalar.bits != 32)
      throw Unsupported("no inputs can be made for data in a descriptor heap, other than scalars "
                        "and vectors of 32 bits");
    Scalar stored = scalar.isFloat() ? scalar : plan::kUint32;
    Id &buffer = arrays[{Storage::StorageBuffer, editor.type(stored)}];
    if (!buffer) {
      Id array = editor.type(Op::OpTypeArray, {editor.type(stored), editor.constant(kDataWords)});
      Id block = editor.type(Op::OpTypeStruct, {array});
      editor.decorate(array, Decoration::ArrayStride, {4});
      editor.decorate(block, Decoration::Block);
      editor.decorateMember(block, 0, Decoration::Offset, {0});
      editor.decorateMember(block, 0, Decoration::NonWritable);
      buffer = declareVariable(Storage::StorageBuffer, block, scalar.isFloat() ? Floats : Integers,
                               "heapData");
    }
    Id first = editor.apply(Op::OpUDiv, offsets.at(load.operand(0)), editor.constant(4));
    Words parts;
    for (uint32_t part = 0; part < (isVector ? module.length(load.type) : 1); ++part) {
      Id at = editor.apply(Op::OpUMod, editor.add(first, editor.constant(part)),
                           editor.constant(kDataWords));
      Id pointer = editor.compute(Op::OpAccessChain,
                                  editor.pointerType(Storage::StorageBuffer, editor.type(stored)),
                                  {buffer, editor.constant(0), at});
      parts.push_back(editor.compute(Op::OpBitcast, type,
                                     {editor.compute(Op::OpLoad, editor.type(stored), {pointer})}));
    }
    replace(isVector ? Op::OpCompositeConstruct : Op::OpCopyObject, load.type, parts);
  }

  void removeHeaps() {
    std::set<Id> usedTypes;
    for (const auto *section : {&editor.globals, &editor.code})
      for (const edit::Inst &inst : *section)
        if (!dead.contains(inst.result))
          usedTypes.insert(inst.type);
    bool keepsUntyped = false;
    for (const edit::Inst &inst : editor.globals)
      if (inst.opcode == newer::kTypeUntypedPointer) {
        keepsUntyped |= usedTypes.contains(inst.result);
        if (!usedTypes.contains(inst.result))
          dead.insert(inst.result);
      }
    editor.remove(dead);
    editor.globals.remove_if([&](const edit::Inst &inst) {
      if (inst.opcode ==
          Op::OpDecorate) // Such as NonWritable, which an ordinary pointer cannot have.
        return replaced.contains(inst.operands[0]) &&
               inst.operands[1] != word(Decoration::NonUniform);
      auto declares = [&](spv::Capability capability, std::string_view extension) {
        return inst.opcode == Op::OpCapability
                   ? inst.operands[0] == word(capability)
                   : inst.opcode == Op::OpExtension && inst.string(0) == extension;
      };
      return declares(newer::kDescriptorHeap, "SPV_EXT_descriptor_heap") ||
             (!keepsUntyped && declares(newer::kUntypedPointers, "SPV_KHR_untyped_pointers"));
    });
  }

  const Module &module;
  EntryBuilder &editor;
  /// For each pointer into a heap, its offset in bytes.
  std::map<Id, Id> offsets;
  /// For each untyped pointer into a buffer, the type that it points to.
  std::map<Id, Id> pointees;
  std::map<std::pair<Storage, Id>, Id> arrays;
  std::set<Id> dead, replaced, nonUniform;
};

} // namespace

bool lowerHeaps(const AnalyzedShader &shader, EntryBuilder &editor) {
  return Lowerer(shader, editor).run();
}

} // namespace spvrt::harness
