#include "run/instrument/Scalars.h"

namespace spvrt::instrument {
namespace {

constexpr size_t kMostParts = 16;

bool isSequence(const Index &index, Id type) {
  Op op = index[type].opcode();
  return op == Op::OpTypeArray || op == Op::OpTypeVector || op == Op::OpTypeMatrix;
}

void collect(const Index &index, ScalarPart part, bool isPacked, std::vector<ScalarPart> &parts) {
  const Instruction &type = index[part.type];
  if ((part.scalar = index.scalar(part.type)).bits)
    return parts.push_back(std::move(part));
  bool isStruct = type.opcode() == Op::OpTypeStruct;
  if (!isStruct &&
      (!isSequence(index, part.type) || (!isPacked && type.opcode() == Op::OpTypeMatrix)))
    return;
  uint32_t count = isStruct ? type.operands.size() : index.length(part.type);
  for (uint32_t at = 0; at < count && at < kMostParts && parts.size() < kMostParts; ++at) {
    ScalarPart inner = part;
    inner.path.push_back(at);
    inner.type = type.operand(isStruct ? at : 0);
    inner.offset += isStruct   ? offsetOfMember(index, part.type, at, isPacked)
                    : isPacked ? at * countScalars(index, inner.type)
                               : at * index.decoration(part.type, spv::Decoration::ArrayStride)
                                          .value_or(index.scalar(inner.type).size());
    collect(index, std::move(inner), isPacked, parts);
  }
}

} // namespace

std::vector<ScalarPart> scalarsOf(const Index &index, Id type, bool isPacked) {
  std::vector<ScalarPart> parts;
  collect(index, {.type = type}, isPacked, parts);
  return parts;
}

uint32_t countScalars(const Index &index, Id type) {
  if (index[type].opcode() == Op::OpTypeStruct)
    return offsetOfMember(index, type, index[type].operands.size(), true);
  return isSequence(index, type) ? index.length(type) * countScalars(index, index.element(type))
                                 : 1;
}

uint32_t offsetOfMember(const Index &index, Id structType, uint32_t member, bool isPacked) {
  if (!isPacked)
    return index.decoration(structType, spv::Decoration::Offset, member).value_or(0);
  uint32_t offset = 0;
  for (uint32_t earlier = 0; earlier < member; ++earlier)
    offset += countScalars(index, index[structType].operand(earlier));
  return offset;
}

uint32_t extentOf(const Index &index, Id type, uint32_t matrixStride, bool isRowMajor) {
  Op op = index[type].opcode();
  if (op == Op::OpTypeVector)
    return index.length(type) * index.scalar(index.element(type)).size();
  if (op == Op::OpTypeMatrix)
    return matrixStride * index.length(isRowMajor ? index.element(type) : type);
  if (op == Op::OpTypeArray)
    return index.length(type) * index.decoration(type, spv::Decoration::ArrayStride).value_or(0);
  uint32_t end = index.isAddress(type) ? 8 : index.scalar(type).size();
  for (uint32_t member = 0; op == Op::OpTypeStruct && member < index[type].operands.size();
       ++member)
    end = std::max(
        end, offsetOfMember(index, type, member, false) +
                 extentOf(index, index[type].operand(member),
                          index.decoration(type, spv::Decoration::MatrixStride, member).value_or(0),
                          index.decoration(type, spv::Decoration::RowMajor, member).has_value()));
  return end;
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
    if (editor.definition(part.type).opcode == Op::OpTypeBool) {
      mix(editor.select(scalar, editor.constant(1), editor.constant(0)));
    } else if (part.scalar.bits == 64) {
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
