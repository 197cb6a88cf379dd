#include "run/instrument/Scalars.h"

namespace spvrt::instrument {
namespace {

constexpr size_t kMostParts = 16;

void collect(const Module &module, ScalarPart part, bool isInBuffer,
             std::vector<ScalarPart> &parts) {
  const Instruction &type = module[part.type];
  if ((part.scalar = module.scalar(part.type)).bits)
    return parts.push_back(std::move(part));
  bool isStruct = type.opcode() == Op::OpTypeStruct;
  if (!isStruct && type.opcode() != Op::OpTypeArray && type.opcode() != Op::OpTypeVector &&
      (isInBuffer || type.opcode() != Op::OpTypeMatrix))
    return;
  uint32_t count = isStruct ? type.operands.size() : module.length(part.type);
  for (uint32_t at = 0; at < count && at < kMostParts && parts.size() < kMostParts; ++at) {
    ScalarPart inner = part;
    inner.path.push_back(at);
    inner.type = module.part(part.type, at);
    inner.offset += isInBuffer ? model::childOf(module, {part.type}, at).offset : 0;
    collect(module, std::move(inner), isInBuffer, parts);
  }
}

} // namespace

std::vector<ScalarPart> scalarsOf(const Module &module, Id type, bool isInBuffer) {
  std::vector<ScalarPart> parts;
  collect(module, {.type = type}, isInBuffer, parts);
  return parts;
}

Id hashOf(EntryBuilder &editor, Id value, std::span<const ScalarPart> parts) {
  Id uint = editor.uintType(), hash = editor.constant(0);
  auto mix = [&](Id bits) { hash = editor.scale(hash, 0x01000193, bits); };
  for (const ScalarPart &part : parts) {
    // Without its capability, a narrow type may only be loaded, stored and converted as a whole.
    if (!part.path.empty() && !editor.canCompute(part.scalar))
      continue;
    Id scalar = value;
    if (!part.path.empty()) {
      Words operands = part.path;
      operands.insert(operands.begin(), value);
      scalar = editor.compute(Op::OpCompositeExtract, part.type, operands);
    }
    if (part.scalar.bits == 64) {
      Id pair = editor.compute(Op::OpBitcast, editor.type(plan::kUint32, 2), {scalar});
      for (uint32_t half : {0, 1})
        mix(editor.apply(Op::OpCompositeExtract, pair, half));
    } else if (part.scalar.bits < 32 && editor.definition(part.type).opcode == Op::OpTypeInt) {
      mix(editor.compute(Op::OpUConvert, uint, {scalar}));
    } else {
      if (part.scalar.bits < 32)
        scalar = editor.compute(Op::OpFConvert, editor.type(plan::kFloat32), {scalar});
      Id bits = part.type == uint ? scalar : editor.compute(Op::OpBitcast, uint, {scalar});
      if (part.scalar.isFloat()) { // The driver chooses the bits of a NaN.
        Id infinity = editor.constant(0x7F800000);
        Id magnitude = editor.apply(Op::OpBitwiseAnd, bits, editor.constant(0x7FFFFFFF));
        bits = editor.select(editor.test(Op::OpUGreaterThan, magnitude, infinity),
                             editor.constant(0x7FC00000), bits);
      }
      mix(bits);
    }
  }
  return hash;
}

} // namespace spvrt::instrument
