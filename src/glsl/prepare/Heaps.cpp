// Descriptor heaps and untyped pointers. GLSL has a heap as any number of arrays of descriptors
// that lie over each other, and it has only typed access.

#include "glsl/prepare/Prepare.h"

#include "support/Format.h"

#include <algorithm>
#include <functional>

namespace spvrt::glsl {
namespace {

using edit::word;
using spv::Decoration;
using spv::Op;
using Storage = spv::StorageClass;

constexpr Decoration kMemoryQualifiers[] = {Decoration::NonWritable, Decoration::NonReadable,
                                            Decoration::Coherent, Decoration::Volatile,
                                            Decoration::Restrict};

class PointerTyper {
public:
  explicit PointerTyper(PreparedModule &editor) : editor(editor) {}

  Result<> run() {
    std::set<Id> untyped;
    for (at = editor.code.begin(); at != editor.code.end(); ++at) {
      if (isUntyped(at->result)) {
        untyped.insert(at->result);
      } else if (at->opcode == newer::kBufferPointer) {
        Id pointer = typed(at->result, editor.pointeeOf(at->result));
        *at = {Op::OpCopyObject, at->type, at->result, {pointer}, {0}};
      } else {
        typeOperands(*at);
      }
    }
    if (error)
      return *error;
    editor.eraseResults(untyped, editor.code);

    // What is left of the heaps describes only their layout.
    for (const Inst &inst : editor.globals)
      if (inst.opcode == newer::kTypeUntypedPointer || inst.opcode == newer::kTypeBuffer ||
          inst.opcode == newer::kConstantSizeOf || untyped.contains(inst.type) ||
          (inst.result != 0 && (editor.decoration(inst.result, newer::kArrayStrideId) ||
                                std::ranges::any_of(inst.ids, [&](uint16_t index) {
                                  return untyped.contains(inst.operands[index]);
                                }))))
        untyped.insert(inst.result);
    editor.eraseResults(untyped, editor.globals);
    for (const Inst &inst : editor.code)
      if (untyped.contains(inst.type) || std::ranges::any_of(inst.ids, [&](uint16_t index) {
            return untyped.contains(inst.operands[index]);
          }))
        return unsayable("the size of a descriptor as a value");
    return {};
  }

private:
  bool isUntyped(Id id) const {
    return id != 0 && editor.definition(id).type != 0 &&
           editor.typeOf(id).opcode == newer::kTypeUntypedPointer;
  }

  Id fail(Id pointer, std::string_view what) {
    error = error.value_or(unsayable(what));
    return pointer;
  }

  void typeOperands(Inst &inst) {
    Words &operands = inst.operands;
    if (inst.opcode == newer::kUntypedArrayLength) {
      inst = {Op::OpArrayLength,
              inst.type,
              inst.result,
              {typed(operands[1], operands[0]), operands[2]},
              {0}};
      return;
    }
    for (uint16_t index : inst.ids) {
      if (!isUntyped(operands[index]))
        continue;
      bool isAtomic = inst.has(Trait::Atomic);
      if (index != 0 || (inst.opcode != Op::OpLoad && inst.opcode != Op::OpStore && !isAtomic))
        fail(0, formatted("Op{} with an untyped pointer", inst.spec().name));
      else
        operands[0] =
            typed(operands[0],
                  inst.type != 0 ? inst.type : editor.definition(operands[isAtomic ? 3 : 1]).type);
    }
  }

  Id chain(Storage storage, Id type, Words operands) {
    return editor.add(at, Op::OpAccessChain, editor.pointerType(storage, type),
                      std::move(operands));
  }

  /// A pointer to `type` at the same place, computed before the current instruction.
  Id typed(Id pointer, Id type) {
    const Inst &inst = editor.definition(pointer);
    const Words &operands = inst.operands;
    Storage storage = editor.storageOf(pointer);
    if (inst.opcode == newer::kBufferPointer)
      return inBlock(type, storage,
                     [&](Id block) { return descriptor(operands[0], block, storage, pointer); });
    if (!isUntyped(pointer))
      return editor.pointeeOf(pointer) == type
                 ? pointer
                 : fail(pointer, "memory that is accessed as two types");
    if (inst.opcode == Op::OpCopyObject)
      return typed(operands[0], type);
    if (inst.opcode == newer::kUntypedImageTexelPointer)
      return editor.add(at, Op::OpImageTexelPointer, editor.pointerType(storage, type),
                        {typed(operands[1], operands[0]), operands[2], operands[3]});
    if (storage == Storage::UniformConstant)
      return descriptor(pointer, type, storage, pointer);
    if (inst.opcode == newer::kUntypedVariable &&
        (storage == Storage::StorageBuffer || storage == Storage::Uniform))
      return inBlock(type, storage, [&](Id block) {
        return variable(block, storage, pointer, {Decoration::DescriptorSet, Decoration::Binding},
                        "");
      });
    if (!inst.has(Trait::UntypedAccessChain))
      return fail(pointer, formatted("an untyped pointer from Op{}", inst.spec().name));
    if (operands.size() == 2)
      return typed(operands[1], type);
    Id reached = operands[0];
    for (Id index : WordSpan(operands).subspan(2))
      reached = editor.partOf(reached, editor.valueOf(index).value_or(0));
    if (reached != type)
      return fail(pointer, "memory that is accessed as two types");
    Words path(operands.begin() + 1, operands.end());
    path[0] = typed(path[0], operands[0]);
    return chain(storage, type, path);
  }

  /// A buffer's contents must be a block, so any other type is put into one.
  Id inBlock(Id type, Storage storage, const std::function<Id(Id)> &pointerTo) {
    if (editor.decoration(type, Decoration::Block))
      return pointerTo(type);
    Id &block = wrappers[type];
    if (block == 0) {
      block = editor.declareBefore(editor.globals.end(), Op::OpTypeStruct, 0, {type});
      editor.decorate(block, Decoration::Block);
      editor.decorateMember(block, 0, Decoration::Offset, {0});
    }
    return chain(storage, type, {pointerTo(block), editor.constant(0)});
  }

  /// `slot` points into a heap. The result points to an element of an array of `type` over that
  /// heap.
  Id descriptor(Id slot, Id type, Storage storage, Id qualified) {
    const Inst &step = editor.definition(slot);
    if (!step.has(Trait::UntypedAccessChain) || step.operands.size() != 3 ||
        !editor.decoration(step.operands[1], Decoration::BuiltIn) ||
        editor.definition(step.operands[0]).opcode == Op::OpTypeStruct)
      return fail(slot, "a descriptor heap that is not laid out as an array");
    Id element = editor.definition(step.operands[0]).operands[0];
    const Inst &kind = editor.definition(type);
    bool isOfSamplers =
        editor.decoration(step.operands[1], Decoration::BuiltIn) == word(newer::kSamplerHeap);
    if (isOfSamplers != (kind.opcode == Op::OpTypeSampler) ||
        (storage == Storage::UniformConstant && kind.has(Trait::BasicType)))
      return fail(slot, "this type in this descriptor heap");

    std::string layout = "descriptor_heap";
    std::optional<uint32_t> stride = editor.decoration(step.operands[0], Decoration::ArrayStride);
    Id size = editor.decoration(step.operands[0], newer::kArrayStrideId).value_or(0);
    if (size != 0)
      stride = editor.valueOf(size);
    if (stride)
      layout += formatted(", descriptor_stride = {}", *stride);
    else if (size == 0 || editor.definition(size).opcode != newer::kConstantSizeOf ||
             editor.definition(editor.definition(size).operands[0]).opcode !=
                 editor.definition(element).opcode)
      return fail(slot, "a descriptor heap whose stride is computed");
    editor.directions.extensions.insert({"GL_EXT_descriptor_heap", "GL_EXT_nonuniform_qualifier"});
    Id &array = arrays[type];
    if (array == 0)
      array = editor.declareBefore(editor.globals.end(), Op::OpTypeRuntimeArray, 0, {type});
    return chain(storage, type,
                 {variable(array, storage, qualified, {}, layout), step.operands[2]});
  }

  /// Finds or declares a variable with the memory qualifiers and the `further` decorations of
  /// `model`.
  Id variable(Id type, Storage storage, Id model, const std::vector<Decoration> &further,
              const std::string &layout) {
    std::map<Decoration, Words> decorations;
    for (Decoration which : kMemoryQualifiers)
      if (editor.decoration(model, which))
        decorations[which];
    for (Decoration which : further)
      if (std::optional<uint32_t> value = editor.decoration(model, which))
        decorations[which] = {*value};
    Id &result = variables[{type, storage, decorations, layout}];
    if (result != 0)
      return result;
    Id pointerType = editor.pointerType(storage, type);
    result =
        editor.declareBefore(editor.globals.end(), Op::OpVariable, pointerType, {word(storage)}, 1);
    if (!layout.empty()) {
      editor.directions.corrections.emplace_back(formatted("set = {}", kFirstStandInSet + result),
                                                 layout);
      decorations[Decoration::DescriptorSet] = {kFirstStandInSet + result};
    }
    for (auto &[which, operands] : decorations)
      editor.decorate(result, which, operands);
    for (Inst &inst : editor.globals)
      if (inst.opcode == Op::OpEntryPoint)
        inst.operands.push_back(result);
    return result;
  }

  static constexpr uint32_t kFirstStandInSet = 4'000'000'000;

  PreparedModule &editor;
  PreparedModule::Position at;
  std::map<Id, Id> wrappers, arrays;
  std::map<std::tuple<Id, Storage, std::map<Decoration, Words>, std::string>, Id> variables;
  std::optional<Error> error;
};

} // namespace

Result<> typeUntypedPointers(PreparedModule &editor) {
  bool hasAny = std::ranges::any_of(
      editor.globals, [](const Inst &inst) { return inst.opcode == newer::kTypeUntypedPointer; });
  return hasAny ? PointerTyper(editor).run() : Result<>();
}

} // namespace spvrt::glsl
