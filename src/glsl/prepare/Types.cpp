#include "glsl/prepare/Prepare.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;

/// A type of SPIR-V whose name in GLSL takes its operands, in order, as template arguments.
struct NativeType {
  Op opcode;
  const char *name, *extension;
  /// What SPIRV-Cross takes it for: a vector for a value that has components.
  Op standIn;
};

constexpr NativeType kNativeTypes[] = {
    {newer::kTypeCooperativeMatrix, "coopmat", "GL_KHR_cooperative_matrix", Op::OpTypeVector},
    {Op::OpTypeCooperativeMatrixNV, "coopmatNV", "GL_NV_cooperative_matrix", Op::OpTypeVector},
    {newer::kTypeVectorId, "coopvecNV", "GL_NV_cooperative_vector", Op::OpTypeVector},
    {newer::kTypeTensorLayout, "tensorLayoutNV", "GL_NV_cooperative_matrix2", Op::OpTypeBool},
    {newer::kTypeTensorView, "tensorViewNV", "GL_NV_cooperative_matrix2", Op::OpTypeBool},
    {newer::kTypeTensor, "tensorARM", "GL_ARM_tensors", Op::OpTypeSampler},
    {newer::kTypeHitObjectNV, "hitObjectNV", "GL_NV_shader_invocation_reorder",
     Op::OpTypeRayQueryKHR},
    {newer::kTypeHitObject, "hitObjectEXT", "GL_EXT_shader_invocation_reorder",
     Op::OpTypeRayQueryKHR},
};

/// The types that SPIRV-Cross knows, besides the basic ones.
constexpr Op kKnownTypes[] = {Op::OpTypeImage,        Op::OpTypeSampler,
                              Op::OpTypeSampledImage, Op::OpTypeArray,
                              Op::OpTypeRuntimeArray, Op::OpTypeStruct,
                              Op::OpTypePointer,      Op::OpTypeFunction,
                              Op::OpTypeRayQueryKHR,  Op::OpTypeAccelerationStructureKHR};

struct NativeFloat {
  std::string_view encoding;
  const char *scalar, *vector, *extension;
  uint32_t exponentBits;
};

constexpr NativeFloat kNativeFloats[] = {
    {"BFloat16KHR", "bfloat16_t", "bf16vec", "GL_EXT_bfloat16", 8},
    {"Float8E4M3EXT", "floate4m3_t", "fe4m3vec", "GL_EXT_float_e4m3", 4},
    {"Float8E5M2EXT", "floate5m2_t", "fe5m2vec", "GL_EXT_float_e5m2", 5},
};

/// Vectors whose length is a specialization constant are declared with this many components, or
/// more.
constexpr uint32_t kFirstOpenLength = 1 << 16;

class TypeReplacer {
public:
  explicit TypeReplacer(PreparedModule &editor) : editor(editor), directions(editor.directions) {}

  Result<> replace(Inst &type) {
    if (type.opcode == Op::OpTypeFloat && type.operands.size() > 1)
      return replaceFloat(type);
    if (type.opcode == Op::OpTypeVector) {
      nameVector(type);
    } else if (type.opcode == newer::kTypeVectorId) {
      // One instruction declares both, and the capability tells which is meant.
      if (editor.given.hasCapability(newer::kCooperativeVector))
        return replaceNative(type);
      replaceLongVector(type);
    } else if (!type.has(Trait::BasicType) && std::ranges::count(kKnownTypes, type.opcode) == 0) {
      return replaceNative(type);
    }
    return {};
  }

private:
  Result<> replaceFloat(Inst &type) {
    std::string_view encoding = nameOf("FPEncoding", type.operands[1]);
    const NativeFloat *native = std::ranges::find(kNativeFloats, encoding, &NativeFloat::encoding);
    if (native == std::end(kNativeFloats))
      return unsayable(formatted("floats of the encoding {}", encoding));
    floats[type.result] = native;
    directions.extensions.insert(native->extension);
    directions.spellings[type.result] = {native->scalar};
    directions.exponentBits[type.result] = native->exponentBits;
    // A type of the same size, for the layout of blocks.
    type.opcode = Op::OpTypeInt;
    type.operands[1] = 0;
    return {};
  }

  void nameVector(const Inst &type) {
    auto component = floats.find(type.operands[0]);
    if (component != floats.end() && type.operands[1] <= 4)
      directions.spellings[type.result] = {
          formatted("{}{}", component->second->vector, type.operands[1])};
    else if (component != floats.end())
      directions.spellings[type.result] = {formatted("vector<$, {}>", type.operands[1]),
                                           {type.operands[0]}};
  }

  void replaceLongVector(Inst &type) {
    Id length = type.operands[1];
    // GLSL's operators treat a vector of one component as they do a long one.
    uint32_t count = editor.valueOf(length).value_or(0);
    if (count < 2) {
      count = kFirstOpenLength + length;
      directions.vectorLengths[count] = length;
    }
    type = {Op::OpTypeVector, 0, type.result, {type.operands[0], count}, {0}};
    if (editor.isForeign(type.operands[0]))
      directions.spellings[type.result] = {"vector<$, $>", {type.operands[0], length}};
  }

  Result<> replaceNative(Inst &type) {
    const NativeType *native = std::ranges::find(kNativeTypes, type.opcode, &NativeType::opcode);
    if (native == std::end(kNativeTypes))
      return unsayable(formatted("the type Op{}", type.spec().name));
    directions.extensions.insert({native->extension, "GL_KHR_memory_scope_semantics",
                                  "GL_EXT_shader_explicit_arithmetic_types"});
    Spelling spelling{native->name, type.operands};
    std::string arguments;
    if (type.opcode == Op::OpTypeCooperativeMatrixNV) { // Its name and a number say the component.
      const Inst &component = editor.definition(type.operands[0]);
      bool isFloat = component.opcode == Op::OpTypeFloat;
      spelling.pattern.insert(0, isFloat ? "f" : component.operands[1] ? "i" : "u");
      arguments = std::to_string(component.operands[0]);
      spelling.ids.erase(spelling.ids.begin());
      if (!isFloat)
        directions.extensions.insert("GL_NV_integer_cooperative_matrix");
    }
    for (size_t count = spelling.ids.size(); count > 0; --count)
      arguments += arguments.empty() ? "$" : ", $";
    if (!arguments.empty())
      spelling.pattern += "<" + arguments + ">";
    if (type.opcode == newer::kTypeTensor && type.operands.size() != 2)
      return unsayable("a tensor without a rank, or with a shape");
    if (auto component = floats.find(type.operands.empty() ? 0 : type.operands[0]);
        type.opcode == newer::kTypeTensor && component != floats.end())
      directions.extensions.insert(
          formatted("GL_ARM_tensors_{}", std::string_view(component->second->extension).substr(7)));
    directions.spellings[type.result] = std::move(spelling);
    type = native->standIn == Op::OpTypeVector
               ? Inst{Op::OpTypeVector, 0, type.result, {type.operands[0], 4}, {0}}
               : Inst{native->standIn, 0, type.result};
    return {};
  }

  PreparedModule &editor;
  Directions &directions;
  std::map<Id, const NativeFloat *> floats;
};

/// Whether a type's components have no names in GLSL.
bool needsIndices(const PreparedModule &editor, Id type) {
  return editor.isLongVector(type) ||
         (editor.definition(type).opcode == Op::OpTypeVector && editor.isForeign(type) &&
          !editor.directions.spellings.at(type).ids.empty());
}

class ComponentIndexer {
public:
  explicit ComponentIndexer(PreparedModule &editor) : editor(editor) {}

  void visit(PreparedModule::Position position) {
    Inst &inst = *(at = position);
    Words &operands = inst.operands;
    if (inst.has(Trait::PlainAccessChain)) {
      Id type = editor.pointeeOf(operands[0]);
      for (size_t index = 1; index < operands.size(); ++index) {
        Id part = editor.partOf(type, editor.valueOf(operands[index]).value_or(0));
        const Inst &whole = editor.definition(std::exchange(type, part));
        bool isOutOfRange = whole.opcode == Op::OpTypeArray && editor.valueOf(whole.operands[1]) &&
                            editor.valueOf(operands[index]) >= editor.valueOf(whole.operands[1]);
        if (isOutOfRange ||
            (needsIndices(editor, whole.result) && editor.isConstant(operands[index])))
          operands[index] = hide(operands[index]);
        if (isOutOfRange) // glslang would refuse the constant, even in code that never runs.
          editor.directions.temporaries.insert(operands[index]);
        if (editor.typeOf(operands[index]).operands[0] == 64)
          editor.directions.extensions.insert("GL_EXT_shader_64bit_indexing");
      }
    } else if (inst.opcode == Op::OpVectorExtractDynamic ||
               inst.opcode == Op::OpVectorInsertDynamic) {
      if (needsIndices(editor, editor.definition(operands[0]).type) &&
          editor.isConstant(operands.back()))
        editor.directions.temporaries.insert(operands.back() = hide(operands.back()));
    } else if (inst.has(Trait::CooperativeMatrixLength)) {
      editor.natives[inst.result] = {"$($(0).length())", {inst.type, operands[0]}};
      become(Op::OpCopyObject, {});
    } else if (inst.opcode == Op::OpCompositeExtract || inst.opcode == Op::OpCompositeInsert) {
      splitLastIndex(inst);
    } else if (inst.opcode == Op::OpVectorShuffle &&
               (needsIndices(editor, inst.type) ||
                needsIndices(editor, editor.definition(operands[0]).type) ||
                needsIndices(editor, editor.definition(operands[1]).type))) {
      uint32_t first = editor.typeOf(operands[0]).operands[1];
      Words parts;
      for (uint32_t choice : WordSpan(operands).subspan(2)) {
        choice = choice == UINT32_MAX ? 0 : choice;
        parts.push_back(
            editor.add(at, Op::OpVectorExtractDynamic, editor.partOf(inst.type, 0),
                       {operands[choice >= first],
                        hide(editor.constant(choice - (choice >= first ? first : 0)))}));
      }
      become(Op::OpCompositeConstruct, parts);
    }
    if (inst.opcode == Op::OpCompositeConstruct && needsIndices(editor, inst.type)) {
      Spelling &spelling =
          editor.natives[inst.result] = {operands.empty() ? "$(0" : "$($", {inst.type}};
      spelling.ids.insert(spelling.ids.end(), operands.begin(), operands.end());
      for (size_t count = operands.size(); count > 1; --count)
        spelling.pattern += ", $";
      spelling.pattern += ")";
    }
  }

private:
  /// A value that SPIRV-Cross does not know to be constant.
  Id hide(Id constant) {
    Id copy = editor.add(at, Op::OpCopyObject, editor.definition(constant).type, {constant});
    editor.natives[copy] = {"$", {constant}};
    return copy;
  }

  /// Replaces the current instruction by one with the same result.
  void become(Op opcode, const Words &ids) {
    *at = {opcode, at->type, at->result, ids};
    for (size_t index = 0; index < ids.size(); ++index)
      at->ids.push_back(index);
  }

  void splitLastIndex(Inst &inst) {
    bool inserts = inst.opcode == Op::OpCompositeInsert;
    Id whole = inst.operands[inserts], type = editor.definition(whole).type;
    Words path(inst.operands.begin() + 1 + inserts, inst.operands.end());
    if (path.empty())
      return;
    uint32_t last = path.back();
    path.pop_back();
    for (uint32_t step : path)
      type = editor.partOf(type, step);
    if (!needsIndices(editor, type))
      return;
    Id vector = whole, index = hide(editor.constant(last));
    if (!path.empty()) {
      path.insert(path.begin(), whole);
      vector = editor.insert(at, Op::OpCompositeExtract, type, path);
      editor.definition(vector).ids = {0};
    }
    if (!inserts)
      return become(Op::OpVectorExtractDynamic, {vector, index});
    Words arguments{vector, inst.operands[0], index};
    if (path.empty())
      return become(Op::OpVectorInsertDynamic, arguments);
    inst.operands[0] = editor.add(at, Op::OpVectorInsertDynamic, type, arguments);
    inst.operands.pop_back();
  }

  PreparedModule &editor;
  PreparedModule::Position at;
};

} // namespace

Result<> replaceForeignTypes(PreparedModule &editor) {
  TypeReplacer replacer(editor);
  for (Inst &inst : editor.globals)
    if (inst.spec().role == binary::Role::Type)
      SPVRT_TRY(replacer.replace(inst));

  return {};
}

void indexComponents(PreparedModule &editor) {
  ComponentIndexer indexer(editor);
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it)
    indexer.visit(it);
}

} // namespace spvrt::glsl
