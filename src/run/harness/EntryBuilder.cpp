#include "run/harness/EntryBuilder.h"

#include "spirv/binary/Writer.h"

namespace spvrt::harness {

using Storage = spv::StorageClass;

EntryBuilder::EntryBuilder(Model model) : model(model) {
  capability(spv::Capability::Shader);
  if (model == Model::TessellationControl || model == Model::TessellationEvaluation)
    capability(spv::Capability::Tessellation);
  declare(Op::OpMemoryModel, 0,
          {word(spv::AddressingModel::Logical), word(spv::MemoryModel::GLSL450)});
}

EntryBuilder::EntryBuilder(const Shader &shader)
    : Editor(shader.index.module()), shader(&shader), model(shader.model), name(shader.name),
      interface(shader.interface()) {
  globals.remove_if([&](edit::Inst &inst) {
    if (inst.opcode == Op::OpMemoryModel)
      vulkanMemoryModel = inst.operands[1] == word(spv::MemoryModel::Vulkan);
    if (inst.opcode == Op::OpExecutionMode || inst.opcode == Op::OpExecutionModeId)
      return std::exchange(inst.operands[0], main) != shader.entryPoint->operand(1);
    return inst.opcode == Op::OpEntryPoint;
  });
}

void EntryBuilder::mode(spv::ExecutionMode mode, Words operands) {
  operands.insert(operands.begin(), {main, word(mode)});
  declare(Op::OpExecutionMode, 0, operands);
}

Id EntryBuilder::type(Scalar scalar, uint32_t count) {
  Id id = scalar.isFloat()
              ? type(Op::OpTypeFloat, {scalar.bits})
              : type(Op::OpTypeInt, {scalar.bits, scalar.kind == Scalar::Kind::Signed});
  return count == 1 ? id : type(Op::OpTypeVector, {id, count});
}

Id EntryBuilder::variable(Storage storage, Id contents, Id initializer) {
  Id pointer = pointerType(storage, contents);
  Id id = define(
      globals.emplace_back(Op::OpVariable, pointer, newId(),
                           initializer ? Words{word(storage), initializer} : Words{word(storage)}));
  if (version >= 0x10400 || storage == Storage::Input || storage == Storage::Output)
    interface.push_back(id);
  return id;
}

Id EntryBuilder::wordBuffer(uint32_t binding, bool readOnly) {
  using enum spv::Decoration;
  bool modern = version >= 0x10300;
  Id array = type(Op::OpTypeRuntimeArray, {uintType()});
  Id block = type(Op::OpTypeStruct, {array});
  decorate(array, ArrayStride, {4});
  decorate(block, modern ? Block : BufferBlock);
  decorateMember(block, 0, Offset, {0});
  if (readOnly)
    decorateMember(block, 0, NonWritable);
  Id buffer = variable(modern ? Storage::StorageBuffer : Storage::Uniform, block);
  decorate(buffer, DescriptorSet, {0});
  decorate(buffer, Binding, {binding});
  return buffer;
}

Id EntryBuilder::scale(Id a, uint32_t factor, Id b) {
  return add(compute(Op::OpIMul, uintType(), {a, constant(factor)}), b);
}

Id EntryBuilder::wordPointer(Id buffer, Id wordIndex) {
  Id pointer =
      pointerType(version >= 0x10300 ? Storage::StorageBuffer : Storage::Uniform, uintType());
  return compute(Op::OpAccessChain, pointer, {buffer, constant(0), wordIndex});
}

Id EntryBuilder::fromWords(Scalar scalar, Id low, Id high) {
  if (scalar.bits == 64)
    low = compute(Op::OpCompositeConstruct, type(plan::kUint32, 2), {low, high});
  if (scalar.bits == 16 && scalar.isFloat())
    return compute(Op::OpFConvert, type(scalar), {fromWords(plan::kFloat32, low, high)});
  if (scalar.bits == 16)
    return compute(Op::OpSConvert, type(scalar), {low});
  return scalar == plan::kUint32 ? low : compute(Op::OpBitcast, type(scalar), {low});
}

Id EntryBuilder::builtin(spv::BuiltIn which, Scalar scalar, uint32_t count) {
  Id wanted = type(scalar, count);
  if (Id declared = shader ? shader->builtinInput(which) : 0) {
    Id actual = shader->index.contents(declared);
    Id value = compute(Op::OpLoad, actual, {declared});
    return actual == wanted ? value : compute(Op::OpBitcast, wanted, {value});
  }
  Id &made = builtins[which];
  if (!made) {
    made = variable(Storage::Input, wanted);
    decorate(made, spv::Decoration::BuiltIn, {word(which)});
    if (model == Model::Fragment && !scalar.isFloat())
      decorate(made, spv::Decoration::Flat);
  }
  return compute(Op::OpLoad, wanted, {made});
}

bool EntryBuilder::canCompute(Scalar scalar) const {
  using enum spv::Capability;
  return scalar.bits >= 32 || shader->index.hasCapability(scalar.isFloat()   ? Float16
                                                          : scalar.bits == 8 ? Int8
                                                                             : Int16);
}

void EntryBuilder::beginMain() {
  Id nothing = type(Op::OpTypeVoid);
  cursor = code.end();
  code.emplace_back(Op::OpFunction, nothing, main, Words{0, type(Op::OpTypeFunction, {nothing})});
  label(newId());
}

void EntryBuilder::callShader() {
  compute(Op::OpFunctionCall, type(Op::OpTypeVoid), {shader->entryPoint->operand(1)});
}

void EntryBuilder::shrinkWorkgroup() {
  using enum spv::ExecutionMode;
  globals.remove_if([](const edit::Inst &inst) {
    if (inst.opcode == Op::OpExecutionMode || inst.opcode == Op::OpExecutionModeId)
      return inst.operands[1] == word(LocalSize) || inst.operands[1] == word(LocalSizeId);
    return inst.opcode == Op::OpDecorate && inst.operands[1] == word(spv::Decoration::BuiltIn) &&
           inst.operands[2] == word(spv::BuiltIn::WorkgroupSize);
  });
  mode(LocalSize, {1, 1, 1});
}

Words EntryBuilder::finish() {
  emit(Op::OpReturn);
  emit(Op::OpFunctionEnd);
  Words operands{word(model), main};
  binary::appendString(operands, name);
  operands.insert(operands.end(), interface.begin(), interface.end());
  declare(Op::OpEntryPoint, 0, operands);
  return words();
}

} // namespace spvrt::harness
