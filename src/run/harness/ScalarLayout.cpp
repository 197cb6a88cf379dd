#include "run/harness/ScalarLayout.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using spv::Decoration;

class LayoutCheck {
public:
  explicit LayoutCheck(const Index &index) : index(index) {}

  bool accepts(Id block) {
    measureStruct(block);
    return isValid;
  }

private:
  struct Extent {
    uint64_t size = 0, alignment = 1;
  };

  Extent repeat(Extent part, uint64_t count, std::optional<uint32_t> given) {
    uint64_t stride = given.value_or(0);
    isValid &= stride != 0 && stride >= part.size && stride % part.alignment == 0;
    return {count == 0 ? 0 : (count - 1) * stride + part.size, part.alignment};
  }

  /// The layout of a matrix is said by the `member` of the struct `owner` in which it lies.
  Extent measure(Id type, Id owner, uint32_t member) {
    const Instruction &definition = index[type];
    switch (definition.opcode()) {
    case Op::OpTypeInt:
    case Op::OpTypeFloat: {
      uint64_t size = std::max(definition.operand(0) / 8, 1U);
      return {size, size};
    }
    case Op::OpTypePointer:
      return {8, 8};
    case Op::OpTypeVector: {
      Extent part = measure(definition.operand(0), owner, member);
      return {part.size * definition.operand(1), part.alignment};
    }
    case Op::OpTypeMatrix: {
      Extent column = measure(definition.operand(0), owner, member);
      uint64_t scalar = column.alignment, columns = definition.operand(1);
      std::optional<uint32_t> stride = index.decoration(owner, Decoration::MatrixStride, member);
      return index.decoration(owner, Decoration::RowMajor, member)
                 ? repeat({scalar * columns, scalar}, column.size / scalar, stride)
                 : repeat(column, columns, stride);
    }
    case Op::OpTypeArray:
    case Op::OpTypeRuntimeArray:
      return repeat(measure(definition.operand(0), owner, member),
                    definition.opcode() == Op::OpTypeArray ? index.length(type) : 0,
                    index.decoration(type, Decoration::ArrayStride));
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
    for (uint32_t member = 0; member < index[type].operands.size(); ++member) {
      std::optional<uint32_t> offset = index.decoration(type, Decoration::Offset, member);
      isValid &= offset.has_value();
      members.emplace(offset.value_or(0), measure(index[type].operand(member), type, member));
    }
    Extent whole;
    for (auto [offset, part] : members) {
      isValid &= offset >= whole.size && offset % part.alignment == 0;
      whole = {offset + part.size, std::max(whole.alignment, part.alignment)};
    }
    return structs[type] = whole;
  }

  const Index &index;
  std::map<Id, Extent> structs;
  bool isValid = true;
};

} // namespace

bool hasScalarLayout(const Index &index, Id block) {
  return index[block].opcode() == Op::OpTypeStruct && LayoutCheck(index).accepts(block);
}

} // namespace spvrt::harness
