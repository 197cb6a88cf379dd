#include "run/harness/EntryBuilder.h"

#include "run/harness/Varyings.h"
#include "spirv/binary/Writer.h"

namespace spvrt::harness {

using Storage = spv::StorageClass;

namespace {

/// The capability for computing with a scalar of fewer than 32 bits.
spv::Capability arithmeticOf(Scalar scalar) {
  using enum spv::Capability;
  return scalar.isFloat() ? Float16 : scalar.bits == 8 ? Int8 : Int16;
}

} // namespace

EntryBuilder::EntryBuilder(Model model) : model(model) {
  capability(spv::Capability::Shader);
  if (model == Model::TessellationControl || model == Model::TessellationEvaluation)
    capability(spv::Capability::Tessellation);
  bool isOfMeshes = model == Model::TaskEXT || model == Model::MeshEXT;
  if (isOfMeshes || model >= Model::RayGenerationKHR) {
    version = 0x10400;
    capability(isOfMeshes ? spv::Capability::MeshShadingEXT : spv::Capability::RayTracingKHR);
    extension(isOfMeshes ? "SPV_EXT_mesh_shader" : "SPV_KHR_ray_tracing");
  }
  declare(Op::OpMemoryModel, 0,
          {word(spv::AddressingModel::Logical), word(spv::MemoryModel::GLSL450)});
}

EntryBuilder::EntryBuilder(const AnalyzedShader &shader, bool keepsMain)
    : Editor(shader.module.module()), shader(&shader), model(shader.model), name(shader.name),
      vulkanMemoryModel(shader.module.memoryModel() == spv::MemoryModel::Vulkan),
      interface(shader.interface()) {
  if (keepsMain)
    main = shader.function();
  globals.remove_if([&](edit::Inst &inst) {
    if (inst.opcode == Op::OpExecutionMode || inst.opcode == Op::OpExecutionModeId)
      return std::exchange(inst.operands[0], main) != shader.function();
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

void EntryBuilder::mirrorDecorations(const Module &from, Id source, Id target, uint32_t member) {
  using enum spv::Decoration;
  for (spv::Decoration decoration : {Location, Component, BuiltIn, Patch, Block})
    if (std::optional<uint32_t> value = from.decoration(source, decoration, member)) {
      Words operands(decoration != Patch && decoration != Block, *value);
      if (member == kWhole)
        decorate(target, decoration, operands);
      else
        decorateMember(target, member, decoration, operands);
    }
}

Id EntryBuilder::mirror(const Module &from, Id source) {
  using enum spv::Capability;
  const Instruction &definition = from[source];
  if (shader && &from == &shader->module)
    return source;
  if (definition.opcode() == Op::OpTypeBool)
    return boolType();
  if (Scalar scalar = from.isAddress(source) ? Scalar{.bits = 64} : from.scalar(source);
      scalar.bits) {
    if (scalar.bits == 64)
      capability(scalar.isFloat() ? Float64 : Int64);
    if (scalar.bits < 32 && from.hasCapability(arithmeticOf(scalar)))
      capability(arithmeticOf(scalar));
    return type(scalar);
  }
  if (mirrors.contains(source))
    return mirrors[source];
  if (definition.opcode() != Op::OpTypeStruct) {
    uint32_t length = from.length(source);
    Words operands{mirror(from, from.element(source)),
                   from.isArray(source) ? constant(length) : length};
    return mirrors[source] = type(definition.opcode(), operands);
  }
  Words members;
  for (size_t member = 0; member < definition.operands.size(); ++member)
    members.push_back(mirror(from, definition.operand(member)));
  Id made = type(Op::OpTypeStruct, members);
  mirrorDecorations(from, source, made);
  if (from.decoration(source, spv::Decoration::BuiltIn,
                      0)) // spirv-val lets an array of them lack it.
    decorate(made, spv::Decoration::Block);
  for (uint32_t member = 0; member < members.size(); ++member)
    mirrorDecorations(from, source, made, member);
  return mirrors[source] = made;
}

void EntryBuilder::remove(const std::set<Id> &ids) {
  eraseResults(ids, globals);
  std::erase_if(interface, [&](Id id) { return ids.contains(id); });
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
  if (scalar.bits < 32)
    return compute(Op::OpSConvert, type(scalar), {low});
  return scalar == plan::kUint32 ? low : compute(Op::OpBitcast, type(scalar), {low});
}

std::array<Id, 2> EntryBuilder::toWords(Scalar scalar, Id value) {
  if (scalar.bits == 64) {
    Id pair = compute(Op::OpBitcast, type(plan::kUint32, 2), {value});
    return {apply(Op::OpCompositeExtract, pair, 0), apply(Op::OpCompositeExtract, pair, 1)};
  }
  if (scalar.bits < 32 && !scalar.isFloat()) // The rest of the word stays as it started.
    return {
        add(compute(Op::OpUConvert, uintType(), {value}), constant(kSentinel & ~scalar.mask()))};
  if (scalar.bits < 32)
    value = compute(Op::OpFConvert, type(plan::kFloat32), {value});
  return {scalar == plan::kUint32 ? value : compute(Op::OpBitcast, uintType(), {value})};
}

Id EntryBuilder::asWord(Id integer) {
  const edit::Inst &own = typeOf(integer);
  if (own.result == uintType())
    return integer;
  return compute(own.operands[0] == 32 ? Op::OpBitcast : Op::OpUConvert, uintType(), {integer});
}

Id EntryBuilder::atomicScope() {
  return constant(word(vulkanMemoryModel ? spv::Scope::QueueFamily : spv::Scope::Device));
}

Id EntryBuilder::atomic(Op op, Id pointer, Id value) {
  return compute(op, uintType(), {pointer, atomicScope(), constant(0), value});
}

Id EntryBuilder::builtin(spv::BuiltIn which, Scalar scalar, uint32_t count) {
  Id wanted = type(scalar, count);
  if (Id declared = shader ? shader->builtinInput(which) : 0) {
    Id actual = shader->module.contents(declared);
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
  return scalar.bits >= 32 || shader->module.hasCapability(arithmeticOf(scalar));
}

Id EntryBuilder::gridIndex() {
  using enum spv::BuiltIn;
  bool isOfRays = stageBitOf(model) >= VK_SHADER_STAGE_RAYGEN_BIT_KHR;
  Id place = builtin(isOfRays ? LaunchIdKHR : WorkgroupId, plan::kUint32, 3);
  Id size = builtin(isOfRays ? LaunchSizeKHR : NumWorkgroups, plan::kUint32, 3);
  Id number = constant(0);
  for (uint32_t axis : {2, 1, 0}) {
    Id rows = apply(Op::OpIMul, number, apply(Op::OpCompositeExtract, size, axis));
    number = add(rows, apply(Op::OpCompositeExtract, place, axis));
  }
  return number;
}

void EntryBuilder::barrier() {
  using enum spv::MemorySemanticsMask;
  Id group = constant(word(spv::Scope::Workgroup));
  emit(Op::OpControlBarrier,
       {group, group, constant(word(AcquireRelease) | word(WorkgroupMemory))});
}

void EntryBuilder::when(Id condition, const std::function<void()> &body) {
  Id then = newId(), end = newId();
  emit(Op::OpSelectionMerge, {end, 0});
  emit(Op::OpBranchConditional, {condition, then, end});
  label(then);
  body();
  emit(Op::OpBranch, {end});
  label(end);
}

void EntryBuilder::forRange(Id first, uint32_t end, uint32_t step,
                            const std::function<void(Id)> &body) {
  Id variable = counter(), head = newId(), start = newId(), next = newId(), merge = newId();
  emit(Op::OpStore, {variable, first});
  emit(Op::OpBranch, {head});
  label(head);
  Id at = load(variable), hasMore = test(Op::OpULessThan, at, constant(end));
  emit(Op::OpLoopMerge, {merge, next, word(spv::LoopControlMask::DontUnroll)});
  emit(Op::OpBranchConditional, {hasMore, start, merge});
  label(start);
  body(at);
  emit(Op::OpBranch, {next});
  label(next);
  emit(Op::OpStore, {variable, add(at, constant(step))});
  emit(Op::OpBranch, {head});
  label(merge);
}

Id EntryBuilder::function(const Words &parameterTypes,
                          const std::function<void(const Words &)> &body) {
  Position saved = std::exchange(cursor, code.begin());
  Words signature = parameterTypes, parameters;
  signature.insert(signature.begin(), type(Op::OpTypeVoid));
  Id made = compute(Op::OpFunction, signature[0], {0, type(Op::OpTypeFunction, signature)});
  for (Id parameter : parameterTypes)
    parameters.push_back(compute(Op::OpFunctionParameter, parameter, {}));
  label(newId());
  body(parameters);
  emit(Op::OpReturn);
  emit(Op::OpFunctionEnd);
  cursor = saved;
  return made;
}

void EntryBuilder::beginMain() {
  Id nothing = type(Op::OpTypeVoid);
  cursor = code.end();
  code.emplace_back(Op::OpFunction, nothing, main, Words{0, type(Op::OpTypeFunction, {nothing})});
  label(newId());
}

void EntryBuilder::call(Id function, Words arguments) {
  arguments.insert(arguments.begin(), function);
  compute(Op::OpFunctionCall, type(Op::OpTypeVoid), std::move(arguments));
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

std::vector<uint32_t> EntryBuilder::origins() const {
  std::vector<uint32_t> all;
  for (const edit::Inst &inst : code)
    all.push_back(inst.origin);
  return all;
}

Words EntryBuilder::finish() {
  if (code.back().opcode != Op::OpFunctionEnd) {
    if (code.back().spec().role != binary::Role::Terminator)
      emit(Op::OpReturn);
    emit(Op::OpFunctionEnd);
  }
  Words operands{word(model), main};
  binary::appendString(operands, name);
  operands.insert(operands.end(), interface.begin(), interface.end());
  declare(Op::OpEntryPoint, 0, operands);
  return words();
}

} // namespace spvrt::harness
