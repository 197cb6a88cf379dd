// The instructions whose operands no intrinsic can take, as calls of GLSL's own functions.

#include "glsl/prepare/Prepare.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;

/// GLSL's functions order texels by the signedness of the image. For the other, one intrinsic gives
/// the pointer to the texel straight to a second, since no variable may hold it.
Spelling spellThroughTexelPointer(PreparedModule &editor, const Inst &atomic) {
  const Inst &texel = editor.definition(atomic.operands[0]);
  std::string pointer =
      formatted("spirv_type({}, id = {}, {}, $)", kNeeds, edit::word(Op::OpTypePointer),
                edit::word(spv::StorageClass::Image));
  std::string first = formatted("spvTexel{}", atomic.result),
              second = formatted("spvOp{}{}", atomic.spec().name, atomic.result);
  auto typeOf = [&](Id value) { return editor.definition(value).type; };
  editor.directions.prototypes.push_back(
      {formatted("spirv_instruction({0}, id = {1})\n{2} {3}(spirv_by_reference coherent volatile "
                 "restrict readonly writeonly $, $, $);\n"
                 "spirv_instruction({0}, id = {4})\n$ {5}({2}, $, $, $);",
                 kNeeds, edit::word(texel.opcode), pointer, first, edit::word(atomic.opcode),
                 second),
       {atomic.type, editor.pointeeOf(texel.operands[0]), typeOf(texel.operands[1]),
        typeOf(texel.operands[2]), atomic.type, atomic.type, typeOf(atomic.operands[1]),
        typeOf(atomic.operands[2]), atomic.type}});
  return {formatted("{}({}($, $, $), $, $, $)", second, first),
          {texel.operands[0], texel.operands[1], texel.operands[2], atomic.operands[1],
           atomic.operands[2], atomic.operands[3]}};
}

/// An atomic on a texel is a call of GLSL's own function, with its scope and semantics.
Result<Spelling> spellImageAtomic(PreparedModule &editor, const Inst &inst) {
  constexpr std::pair<Op, const char *> kNames[] = {{Op::OpAtomicLoad, "Load"},
                                                    {Op::OpAtomicStore, "Store"},
                                                    {Op::OpAtomicExchange, "Exchange"},
                                                    {Op::OpAtomicCompareExchange, "CompSwap"},
                                                    {Op::OpAtomicIAdd, "Add"},
                                                    {Op::OpAtomicFAddEXT, "Add"},
                                                    {Op::OpAtomicSMin, "Min"},
                                                    {Op::OpAtomicUMin, "Min"},
                                                    {Op::OpAtomicFMinEXT, "Min"},
                                                    {Op::OpAtomicSMax, "Max"},
                                                    {Op::OpAtomicUMax, "Max"},
                                                    {Op::OpAtomicFMaxEXT, "Max"},
                                                    {Op::OpAtomicAnd, "And"},
                                                    {Op::OpAtomicOr, "Or"},
                                                    {Op::OpAtomicXor, "Xor"}};
  const auto *known = std::ranges::find(kNames, inst.opcode, &std::pair<Op, const char *>::first);
  const Inst &type = editor.definition(editor.pointeeOf(inst.operands[0]));
  const Inst &texel = editor.definition(inst.operands[0]);
  bool compares = inst.opcode == Op::OpAtomicCompareExchange;
  if (known == std::end(kNames) || texel.opcode != Op::OpImageTexelPointer)
    return unsayable(formatted("Op{} on this image", inst.spec().name));
  if (ordersByOtherSign(editor, inst))
    return spellThroughTexelPointer(editor, inst);

  Spelling call{formatted("imageAtomic{}($, $", known->second),
                {texel.operands[0], texel.operands[1]}};
  const Inst &image = editor.definition(editor.pointeeOf(texel.operands[0]));
  const Inst &place = editor.typeOf(texel.operands[1]);
  call.pattern.replace(call.pattern.size() - 1, 1,
                       place.opcode == Op::OpTypeVector ? formatted("ivec{}($)", place.operands[1])
                                                        : "int($)");
  if (image.operands[4]) {
    call.pattern += ", int($)";
    call.ids.push_back(texel.operands[2]);
  }
  for (size_t at = inst.operands.size(); at-- > size_t{3} + compares;) {
    call.pattern += ", $";
    call.ids.push_back(inst.operands[at]);
  }
  editor.directions.extensions.insert("GL_KHR_memory_scope_semantics");
  if (type.opcode == Op::OpTypeVector) { // These functions take no scope.
    editor.directions.extensions.insert("GL_NV_shader_atomic_fp16_vector");
    call.pattern += ")";
    return call;
  }
  if (type.opcode == Op::OpTypeFloat)
    editor.directions.extensions.insert(
        {"GL_EXT_shader_atomic_float", "GL_EXT_shader_atomic_float2"});
  constexpr uint32_t kStorage = 0x1940, kOthers = 0xE00E;
  for (size_t at = 1; at < size_t{3} + compares; ++at) {
    std::optional<uint32_t> value = editor.valueOf(inst.operands[at]);
    if (!value)
      return unsayable("an atomic operation on an image with specialized semantics");
    call.pattern += at == 1 ? formatted(", {}", *value)
                            : formatted(", {}, {}", *value & kStorage, *value & kOthers);
  }
  call.pattern += ")";
  return call;
}

/// A function of GL_NV_cooperative_vector, which takes a whole array of unknown length.
struct VectorFunction {
  Op opcode;
  const char *name;
  /// The instruction's operands, in the function's order, as hexadecimal digits.
  std::string_view order;
};

constexpr VectorFunction kVectorFunctions[] = {
    {newer::kVectorLoad, "coopVecLoadNV", "01"},
    {newer::kVectorStore, "coopVecStoreNV", "201"},
    {newer::kVectorMatrixMul, "coopVecMatMulNV", "0123456789"},
    {newer::kVectorMatrixMulAdd, "coopVecMatMulAddNV", "0123456789abc"},
    {newer::kVectorOuterProductAccumulate, "coopVecOuterProductAccumulateNV", "2301645"},
    {newer::kVectorReduceSumAccumulate, "coopVecReduceSumAccumulateNV", "201"},
};

Spelling spellVectorFunction(const Inst &inst, const VectorFunction &function) {
  Spelling call{formatted("{}({}", function.name, inst.result ? "$, " : ""),
                Words(inst.result != 0, inst.result)};
  for (char digit : function.order) {
    size_t at = digit <= '9' ? digit - '0' : digit - 'a' + 10;
    bool isGiven = std::ranges::count(inst.ids, at) > 0; // A stride may be left out.
    call.pattern += isGiven ? "$, " : "0, ";
    if (isGiven)
      call.ids.push_back(inst.operands[at]);
  }
  call.pattern.replace(call.pattern.size() - 2, 2, ")");
  return call;
}

} // namespace

bool ordersByOtherSign(const PreparedModule &editor, const Inst &atomic) {
  Op op = atomic.opcode;
  bool isSigned = op == Op::OpAtomicSMin || op == Op::OpAtomicSMax;
  return (isSigned || op == Op::OpAtomicUMin || op == Op::OpAtomicUMax) &&
         isSigned != (editor.definition(editor.pointeeOf(atomic.operands[0])).operands[1] == 1);
}

Result<> chooseNativeCall(PreparedModule &editor, const Inst &inst, Intrinsic &intrinsic) {
  const auto *function = std::ranges::find(kVectorFunctions, inst.opcode, &VectorFunction::opcode);
  if (auto native = editor.natives.find(inst.result); native != editor.natives.end()) {
    intrinsic.native = native->second;
  } else if (function != std::end(kVectorFunctions)) {
    // GLSL takes the memory operands from the buffer's qualifiers.
    if (size_t count = function->order.size();
        count <= 3 && inst.operands.size() > count &&
        (inst.operands[count] & ~edit::word(spv::MemoryAccessMask::Aligned)) != 0)
      return unsayable(formatted("Op{} with these memory operands", inst.spec().name));
    editor.directions.extensions.insert("GL_NV_cooperative_vector");
    intrinsic.native = spellVectorFunction(inst, *function);
    intrinsic.hasResultArgument = inst.result != 0;
    intrinsic.isPure = false;
  } else if (inst.has(Trait::Atomic) &&
             editor.storageOf(inst.operands[0]) == spv::StorageClass::Image) {
    Result<Spelling> call = spellImageAtomic(editor, inst);
    if (!call)
      return call.error();
    intrinsic.native = std::move(*call);
  }
  return {};
}

} // namespace spvrt::glsl
