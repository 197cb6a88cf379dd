#include "harness/Editor.h"

#include "binary/Writer.h"

namespace spvrt::harness {
namespace {

using Storage = spv::StorageClass;
using Operands = Editor::Operands;

void append(Words &out, Op op, Operands head, const Operands &tail = {}) {
  head.insert(head.end(), tail.begin(), tail.end());
  binary::appendInstruction(out, op, head);
}

void append(Words &out, WordSpan words) { out.insert(out.end(), words.begin(), words.end()); }

bool isAggregate(Op op) {
  return op == Op::OpTypeArray || op == Op::OpTypeRuntimeArray || op == Op::OpTypeStruct;
}

} // namespace

Editor::Editor(Model model) : model(model), main(newId()) {
  capability(spv::Capability::Shader);
  if (model == Model::TessellationControl || model == Model::TessellationEvaluation)
    capability(spv::Capability::Tessellation);
  append(preamble, Op::OpMemoryModel,
         {word(spv::AddressingModel::Logical), word(spv::MemoryModel::GLSL450)});
}

Editor::Editor(const Shader &shader)
    : shader(&shader), model(shader.model), name(shader.name),
      version(shader.index.module().version()), bound(shader.index.module().bound()), main(newId()),
      interface(shader.interface()) {
  for (const Instruction &instruction : shader.index.module().instructions()) {
    switch (instruction.opcode()) {
    case Op::OpFunction:
      return;
    case Op::OpEntryPoint:
      break;
    case Op::OpCapability:
      capabilities.insert(instruction.operand(0));
      break;
    case Op::OpMemoryModel:
      vulkanMemoryModel = instruction.operand(1) == word(spv::MemoryModel::Vulkan);
      [[fallthrough]];
    case Op::OpExtension:
    case Op::OpExtInstImport:
      append(preamble, instruction.words);
      break;
    case Op::OpExecutionMode:
    case Op::OpExecutionModeId:
      if (instruction.operand(0) == shader.entryPoint->operand(1))
        append(modes, instruction.opcode(), {main},
               {instruction.words.begin() + 2, instruction.words.end()});
      break;
    case Op::OpString:
    case Op::OpSource:
    case Op::OpSourceContinued:
    case Op::OpSourceExtension:
    case Op::OpName:
    case Op::OpMemberName:
    case Op::OpModuleProcessed:
      append(debug, instruction.words);
      break;
    default:
      append(instruction.spec->role == binary::Role::Annotation ? annotations : globals,
             instruction.words);
      if (instruction.spec->role == binary::Role::Type && instruction.result &&
          !isAggregate(instruction.opcode())) {
        Operands key(instruction.words.begin() + 1, instruction.words.end());
        key[0] = word(instruction.opcode());
        types.emplace(key, instruction.result);
      }
    }
  }
}

void Editor::capability(spv::Capability capability) { capabilities.insert(word(capability)); }

void Editor::extension(std::string_view extensionName) {
  Words text;
  binary::appendString(text, extensionName);
  append(extensions, Op::OpExtension, text);
}

void Editor::mode(spv::ExecutionMode mode, const Operands &operands) {
  append(modes, Op::OpExecutionMode, {main, word(mode)}, operands);
}

void Editor::decorate(Id id, spv::Decoration decoration, const Operands &operands) {
  append(annotations, Op::OpDecorate, {id, word(decoration)}, operands);
}

void Editor::decorateMember(Id id, uint32_t member, spv::Decoration decoration,
                            const Operands &operands) {
  append(annotations, Op::OpMemberDecorate, {id, member, word(decoration)}, operands);
}

Id Editor::type(Op op, const Operands &operands) {
  Operands key{word(op)};
  key.insert(key.end(), operands.begin(), operands.end());
  Id &id = types[key];
  if (!id || isAggregate(op))
    append(globals, op, {id = newId()}, operands);
  return id;
}

Id Editor::type(Scalar scalar, uint32_t count) {
  Id id = scalar.isFloat()
              ? type(Op::OpTypeFloat, {scalar.bits})
              : type(Op::OpTypeInt, {scalar.bits, scalar.kind == Scalar::Kind::Signed});
  return count == 1 ? id : type(Op::OpTypeVector, {id, count});
}

Id Editor::pointerType(Storage storage, Id pointee) {
  return type(Op::OpTypePointer, {word(storage), pointee});
}

Id Editor::constant(uint32_t value) {
  Id &id = constants[value];
  if (!id)
    append(globals, Op::OpConstant, {uintType(), id = newId(), value});
  return id;
}

Id Editor::variable(Storage storage, Id contents, Id initializer) {
  Id id = newId();
  append(globals, Op::OpVariable, {pointerType(storage, contents), id, word(storage)},
         initializer ? Operands{initializer} : Operands{});
  if (version >= 0x10400 || storage == Storage::Input || storage == Storage::Output)
    interface.push_back(id);
  return id;
}

Id Editor::wordBuffer(uint32_t binding, bool readOnly) {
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

void Editor::copy(const Instruction &instruction) { append(code, instruction.words); }

void Editor::emit(Op op, const Operands &operands) { append(code, op, operands); }

Id Editor::compute(Op op, Id resultType, const Operands &operands) {
  Id id = newId();
  append(code, op, {resultType, id}, operands);
  return id;
}

Id Editor::scale(Id a, uint32_t factor, Id b) {
  return add(compute(Op::OpIMul, uintType(), {a, constant(factor)}), b);
}

Id Editor::wordPointer(Id buffer, Id wordIndex) {
  Id pointer =
      pointerType(version >= 0x10300 ? Storage::StorageBuffer : Storage::Uniform, uintType());
  return compute(Op::OpAccessChain, pointer, {buffer, constant(0), wordIndex});
}

Id Editor::fromWords(Scalar scalar, Id low, Id high) {
  if (scalar.bits == 64)
    low = compute(Op::OpCompositeConstruct, type(plan::kUint32, 2), {low, high});
  if (scalar.bits == 16 && scalar.isFloat())
    return compute(Op::OpFConvert, type(scalar), {fromWords(plan::kFloat32, low, high)});
  if (scalar.bits == 16)
    return compute(Op::OpSConvert, type(scalar), {low});
  return scalar == plan::kUint32 ? low : compute(Op::OpBitcast, type(scalar), {low});
}

Id Editor::builtin(spv::BuiltIn which, Scalar scalar, uint32_t count) {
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

void Editor::beginMain() {
  Id nothing = type(Op::OpTypeVoid);
  emit(Op::OpFunction, {nothing, main, 0, type(Op::OpTypeFunction, {nothing})});
  emit(Op::OpLabel, {newId()});
}

void Editor::callShader() {
  compute(Op::OpFunctionCall, type(Op::OpTypeVoid), {shader->entryPoint->operand(1)});
}

Words Editor::finish() {
  emit(Op::OpReturn);
  emit(Op::OpFunctionEnd);
  Words out{spv::MagicNumber, version, 0, bound, 0};
  for (uint32_t capability : capabilities)
    append(out, Op::OpCapability, {capability});
  append(out, extensions);
  append(out, preamble);
  Words head{word(model), main};
  binary::appendString(head, name);
  append(out, Op::OpEntryPoint, head, interface);
  for (const Words *section : {&modes, &debug, &annotations, &globals, &code})
    append(out, *section);
  return out;
}

} // namespace spvrt::harness
