#include "run/harness/ScalarLayout.h"

#include "model/view/Layout.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using namespace model;

class LayoutCheck {
public:
  explicit LayoutCheck(const Module &module) : module(module) {}

  bool accepts(Id block) {
    measureStruct(block);
    return isValid;
  }

private:
  struct Extent {
    uint64_t size = 0, alignment = 1;
  };

  Extent repeat(Extent part, uint64_t count, uint64_t stride) {
    isValid &= stride != 0 && stride >= part.size && stride % part.alignment == 0;
    return {count == 0 ? 0 : (count - 1) * stride + part.size, part.alignment};
  }

  Extent measure(const Part &part) {
    Id type = part.type;
    switch (module[type].opcode()) {
    case Op::OpTypeInt:
    case Op::OpTypeFloat:
    case Op::OpTypePointer:
    case Op::OpTypeVector:
      return {packedSize(module, type), std::max(scalarSize(module, module.component(type)), 1U)};
    case Op::OpTypeMatrix: {
      uint64_t scalar = measure({module.component(type)}).alignment;
      uint64_t columns = module.length(type), rows = module.length(module.element(type));
      return part.isRowMajor ? repeat({scalar * columns, scalar}, rows, part.matrixStride)
                             : repeat({scalar * rows, scalar}, columns, part.matrixStride);
    }
    case Op::OpTypeArray:
    case Op::OpTypeRuntimeArray:
      return repeat(measure(childOf(module, part, 0)), module.length(type), strideOf(module, part));
    case Op::OpTypeStruct:
      return measureStruct(type);
    default:
      isValid = false;
      return {};
    }
  }

  Extent measureStruct(Id type) {
    if (auto known = structs.find(type); known != structs.end())
      return known->second;
    std::multimap<uint64_t, Extent> members;
    for (uint32_t index = 0; index < module[type].operands.size(); ++index) {
      isValid &= module.decoration(type, Decoration::Offset, index).has_value();
      Part member = childOf(module, {type}, index);
      members.emplace(member.offset, measure(member));
    }
    Extent whole;
    for (auto [offset, part] : members) {
      isValid &= offset >= whole.size && offset % part.alignment == 0;
      whole = {offset + part.size, std::max(whole.alignment, part.alignment)};
    }
    return structs[type] = whole;
  }

  const Module &module;
  std::map<Id, Extent> structs;
  bool isValid = true;
};

} // namespace

bool hasScalarLayout(const Module &module, Id block) {
  return module[block].opcode() == Op::OpTypeStruct && LayoutCheck(module).accepts(block);
}

} // namespace spvrt::harness
