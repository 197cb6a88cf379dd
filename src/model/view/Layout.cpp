#include "model/view/Layout.h"

#include <algorithm>

namespace spvrt::model {

uint64_t strideOf(const Module &module, const Part &part) {
  if (module.isArray(part.type))
    return module.decoration(part.type, Decoration::ArrayStride).value_or(0);
  bool isMatrix = module[part.type].opcode() == Op::OpTypeMatrix;
  bool crossesVectors = isMatrix ? !part.isRowMajor : part.isInMatrix && part.isRowMajor;
  return crossesVectors ? part.matrixStride
                        : scalarSize(module, module.component(module.element(part.type)));
}

Part childOf(const Module &module, const Part &parent, uint64_t index) {
  Part part = parent;
  part.type = module.part(parent.type, index);
  Op op = module[parent.type].opcode();
  if (op != Op::OpTypeStruct) {
    part.offset += strideOf(module, parent) * index;
    part.isInMatrix |= op == Op::OpTypeMatrix;
    return part;
  }
  auto decoration = [&](Decoration kind) { return module.decoration(parent.type, kind, index); };
  part.offset += decoration(Decoration::Offset).value_or(0);
  part.matrixStride = decoration(Decoration::MatrixStride).value_or(0);
  part.isRowMajor = decoration(Decoration::RowMajor).has_value();
  return part;
}

uint64_t extentOf(const Module &module, const Part &part) {
  switch (module[part.type].opcode()) {
  case Op::OpTypeVector:
    return (module.length(part.type) - 1) * strideOf(module, part) +
           scalarSize(module, module.element(part.type));
  case Op::OpTypeMatrix:
    return uint64_t{part.matrixStride} *
           module.length(part.isRowMajor ? module.element(part.type) : part.type);
  case Op::OpTypeArray:
    return module.length(part.type) * strideOf(module, part);
  case Op::OpTypeStruct: {
    uint64_t end = 0;
    for (size_t index = 0; index < module[part.type].operands.size(); ++index) {
      Part member = childOf(module, {part.type}, index);
      end = std::max(end, member.offset + extentOf(module, member));
    }
    return end;
  }
  default:
    return scalarSize(module, part.type);
  }
}

uint32_t scalarSize(const Module &module, Id type) {
  return module.isAddress(type) ? 8 : module.scalar(type).size();
}

uint64_t packedSize(const Module &module, Id type) {
  if (uint32_t size = scalarSize(module, type))
    return size;
  if (module[type].opcode() != Op::OpTypeStruct)
    return module.length(type) * packedSize(module, module.element(type));
  uint64_t size = 0;
  for (size_t member = 0; member < module[type].operands.size(); ++member)
    size += packedSize(module, module[type].operand(member));
  return size;
}

} // namespace spvrt::model
