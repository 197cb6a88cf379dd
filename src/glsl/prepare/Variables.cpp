// The declarations of variables: their storage classes, decorations and layouts.

#include "glsl/prepare/Prepare.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using edit::word;
using spv::Decoration;
using spv::Op;
using Storage = spv::StorageClass;

/// The decorations that SPIRV-Cross writes, and those that only help an optimizer or a tool.
constexpr std::string_view kKnownDecorations =
    "RelaxedPrecision SpecId Block BufferBlock RowMajor ColMajor ArrayStride MatrixStride BuiltIn "
    "NoPerspective Flat Patch Centroid Sample Invariant Restrict Coherent NonWritable NonReadable "
    "Stream "
    "Location Component Index Binding DescriptorSet Offset XfbBuffer XfbStride NoContraction "
    "InputAttachmentIndex PassthroughNV PerVertexKHR PerVertexNV ExplicitInterpAMD NonUniform "
    "NonUniformEXT "
    "Aliased AliasedPointer RestrictPointer GLSLShared GLSLPacked Uniform UniformId NoSignedWrap "
    "NoUnsignedWrap Alignment AlignmentId MaxByteOffset MaxByteOffsetId FPFastMathMode "
    "FuncParamAttr "
    "CounterBuffer HlslCounterBufferGOOGLE UserSemantic HlslSemanticGOOGLE UserTypeGOOGLE";

constexpr std::string_view kKnownStorage =
    "UniformConstant Input Uniform Output Workgroup Private Function PushConstant AtomicCounter "
    "StorageBuffer CallableDataKHR IncomingCallableDataKHR RayPayloadKHR HitAttributeKHR "
    "IncomingRayPayloadKHR ShaderRecordBufferKHR CallableDataNV IncomingCallableDataNV "
    "RayPayloadNV "
    "HitAttributeNV IncomingRayPayloadNV ShaderRecordBufferNV TaskPayloadWorkgroupEXT";

/// Whether SPIRV-Cross has a name for a built-in.
bool isKnownBuiltIn(const PreparedModule &editor, uint32_t builtIn) {
  using enum spv::BuiltIn;
  auto lies = [&](spv::BuiltIn first, spv::BuiltIn last) {
    return builtIn >= word(first) && builtIn <= word(last);
  };
  return lies(Position, InstanceIndex) || lies(SubgroupEqMask, ShadingRateKHR) ||
         lies(FragStencilRefEXT, FragStencilRefEXT) || lies(FullyCoveredEXT, FullyCoveredEXT) ||
         lies(BaryCoordKHR, BaryCoordNoPerspKHR) ||
         lies(PrimitivePointIndicesEXT, CullPrimitiveEXT) || lies(LaunchIdKHR, HitKindKHR) ||
         lies(IncomingRayFlagsKHR, IncomingRayFlagsKHR) ||
         editor.directions.builtIns.contains(builtIn);
}

/// `operands` are the decoration and its literals.
std::string qualifierFor(WordSpan operands) {
  std::string text = formatted("spirv_decorate({}", kNeeds);
  for (uint32_t operand : operands)
    text += formatted(", {}", operand);
  return formatted("{}) /* {} */ ", text, nameOf("Decoration", operands[0]));
}

/// A variable that is declared only through qualifiers of GL_EXT_spirv_intrinsics. SPIRV-Cross
/// takes it for a private one.
bool isRaw(const PreparedModule &editor, const Inst &variable) {
  std::optional<uint32_t> builtIn = editor.decoration(variable.result, Decoration::BuiltIn);
  return (builtIn && !isKnownBuiltIn(editor, *builtIn)) ||
         !isAmong(nameOf("StorageClass", variable.operands[0]), kKnownStorage);
}

} // namespace

Result<> declareVariables(PreparedModule &editor) {
  Directions &directions = editor.directions;
  if (editor.entry.model == spv::ExecutionModel::MeshNV ||
      editor.entry.model == spv::ExecutionModel::TaskNV)
    return Error{ErrorKind::Unsupported,
                 "SPIRV-Cross does not implement the mesh and task shaders of SPV_NV_mesh_shader"};
  std::set<Id> raw, plainStructs;
  for (Inst &inst : editor.globals) {
    if (inst.opcode == Op::OpTypePointer &&
        nameOf("StorageClass", inst.operands[0]) == "TileAttachmentQCOM")
      inst.operands[0] = word(Storage::UniformConstant);
    if (inst.opcode != Op::OpVariable)
      continue;
    if (nameOf("StorageClass", inst.operands[0]) == "TileAttachmentQCOM") {
      inst.operands[0] = word(Storage::UniformConstant);
      directions.qualifiers[inst.result] += "layout(tile_attachmentQCOM) ";
      directions.extensions.insert("GL_QCOM_tile_shading");
    }
    auto storage = Storage(inst.operands[0]);
    Id type = editor.withoutArrays(editor.pointeeOf(inst.result));
    if (isRaw(editor, inst))
      raw.insert(inst.result);
    // SPIRV-Cross declares a struct for these only if it is no block.
    if (raw.contains(inst.result) || storage == Storage::CallableDataKHR ||
        storage == Storage::IncomingCallableDataKHR)
      plainStructs.insert(type);
    if (const Inst &image = editor.definition(type); image.opcode == Op::OpTypeImage) {
      if (spv::Dim(image.operands[1]) == spv::Dim::SubpassData &&
          !editor.decoration(inst.result, Decoration::InputAttachmentIndex))
        return unsayable("an input attachment without an index");
      if (std::string_view format = nameOf("ImageFormat", image.operands[6]);
          format.starts_with("R64"))
        directions.qualifiers[inst.result] += format == "R64i" ? "layout(r64i) " : "layout(r64ui) ";
    }
  }

  std::optional<Error> error;
  editor.globals.remove_if([&](const Inst &inst) {
    if (inst.spec().role != binary::Role::Annotation)
      return false;
    bool isOfMember = inst.has(Trait::DecoratesMember);
    WordSpan operands = WordSpan(inst.operands).subspan(isOfMember ? 2 : 1);
    Id target = inst.operands[0];
    std::string_view name = nameOf("Decoration", operands[0]);
    if (name == "Block" && plainStructs.contains(target))
      return true;
    bool isKnown =
        isAmong(name, kKnownDecorations) ||
        (name.starts_with("PerPrimitive") && editor.entry.model == spv::ExecutionModel::MeshEXT);
    if (isKnown && (!raw.contains(target) || inst.opcode != Op::OpDecorate))
      return false;
    const Inst &decorated = editor.definition(target);
    bool isVariable = decorated.opcode == Op::OpVariable;
    if (name == "Volatile" && !raw.contains(target) &&
        editor.decoration(target, Decoration::BuiltIn))
      return false; // glslang adds it to the built-ins that need it.
    std::string qualifier = name == "Volatile" ? "volatile " : qualifierFor(operands);
    bool isBlock = editor.decoration(target, Decoration::Block) ||
                   editor.decoration(target, Decoration::BufferBlock);
    if (inst.opcode == Op::OpMemberDecorate && isBlock)
      directions.memberQualifiers[{target, inst.operands[1]}] += qualifier;
    else if (inst.opcode == Op::OpDecorate && isVariable)
      directions.qualifiers[target] += qualifier;
    else if (name != "Volatile")
      error = unsayable(formatted("the decoration {} on Op{}", name, decorated.spec().name));
    return true;
  });

  for (auto it = editor.globals.begin(); it != editor.globals.end(); ++it) {
    if (!raw.contains(it->result))
      continue;
    directions.qualifiers[it->result] +=
        formatted("spirv_storage_class({}, {}) ", kNeeds, it->operands[0]);
    it->operands[0] = word(Storage::Private);
    it->type = editor.declareBefore(it, Op::OpTypePointer, 0,
                                    {word(Storage::Private), editor.pointeeOf(it->result)}, 1);
  }
  return error ? Result<>(*error) : Result<>();
}

Result<> redeclareMeshOutputs(PreparedModule &editor) {
  if (editor.entry.model != spv::ExecutionModel::MeshEXT)
    return {};
  for (const Inst &inst : editor.globals)
    if (std::optional<uint32_t> builtIn = editor.decoration(inst.result, Decoration::BuiltIn);
        builtIn && nameOf("BuiltIn", *builtIn).ends_with("Distance"))
      return unsayable(
          formatted("a mesh shader's {} outside a block", nameOf("BuiltIn", *builtIn)));
  if (!editor.given.hasCapability(spv::Capability::ClipDistance) &&
      !editor.given.hasCapability(spv::Capability::CullDistance))
    editor.directions.corrections.emplace_back(
        "invariant gl_Position;", "out gl_MeshPerVertexEXT\n{\n    invariant vec4 gl_Position;\n   "
                                  " float gl_PointSize;\n} gl_MeshVerticesEXT[];");
  return {};
}

void closeLeadingGaps(PreparedModule &editor) {
  for (auto it = editor.globals.begin(); it != editor.globals.end(); ++it)
    if (it->opcode == Op::OpTypeStruct && it->operands.empty() &&
        editor.decoration(it->result, Decoration::Block)) {
      it->operands = {editor.declareBefore(it, Op::OpTypeInt, 0, {32, 0}, 2)};
      editor.decorateMember(it->result, 0, Decoration::Offset, {0});
    }

  std::map<Id, int> uses;
  std::map<Id, std::map<uint32_t, uint32_t *>> offsets;
  for (Inst &inst : editor.globals) {
    if (inst.opcode == Op::OpMemberDecorate && Decoration(inst.operands[2]) == Decoration::Offset)
      offsets[inst.operands[0]][inst.operands[1]] = &inst.operands[3];
    bool isLogicalPointer = inst.opcode == Op::OpTypePointer &&
                            Storage(inst.operands[0]) != Storage::PhysicalStorageBuffer;
    if (inst.spec().role == binary::Role::Type && !isLogicalPointer)
      for (uint16_t at : inst.ids)
        ++uses[inst.operands[at]];
  }
  // Inner structs are declared first, so a gap moves outwards until it is in a block.
  for (const Inst &outer : editor.globals)
    for (uint32_t member = 0; outer.opcode == Op::OpTypeStruct && member < outer.operands.size();
         ++member) {
      Id inner = outer.operands[member];
      if (uses[inner] != 1 || offsets[inner].empty() || !offsets[outer.result].contains(member))
        continue;
      uint32_t gap = UINT32_MAX;
      for (auto [index, offset] : offsets[inner])
        gap = std::min(gap, *offset);
      for (auto [index, offset] : offsets[inner])
        *offset -= gap;
      *offsets[outer.result][member] += gap;
    }
}

} // namespace spvrt::glsl
