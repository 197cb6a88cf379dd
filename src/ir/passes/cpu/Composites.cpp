// Instructions that touch no memory. Those on single components are in Arithmetic.cpp.

#include "ir/passes/cpu/Scalarizer.h"

namespace spvrt::cpu {
namespace {

using I = arith::CmpIPredicate;

/// Where the part at `path` starts among the scalars of a value.
size_t offsetOf(const Shape *shape, llvm::ArrayRef<uint32_t> path) {
  size_t offset = 0;
  for (uint32_t index : path) {
    for (uint32_t i = 0; i < index && shape->kind == Shape::Kind::Struct; ++i)
      offset += shape->members[i].shape->scalars;
    if (shape->element)
      offset += index * shape->element->scalars;
    shape = shape->part(index).shape;
  }
  return offset;
}

/// The low halves of the results, and then the high halves or carries.
Scalars withCarry(ScalarBuilder &b, llvm::StringRef name, const Scalars &left,
                  const Scalars &right) {
  Scalars low, high;
  for (auto [x, y] : llvm::zip(left, right)) {
    unsigned width = b.widthOf(x);
    if (name.ends_with("Extended")) {
      low.push_back(b.multiply(x, y));
      bool isSigned = name.front() == 'S';
      Value wideX = b.resize(x, 64, isSigned), wideY = b.resize(y, 64, isSigned);
      high.push_back(
          width == 64
              ? b.call("spvMultiplyHigh", x.getType(), {x, y, b.i32(isSigned)})
              : b.resize(b.make<arith::ShRUIOp>(b.multiply(wideX, wideY), b.i64(width)), width));
    } else {
      low.push_back(name == "IAddCarry" ? b.add(x, y) : b.subtract(x, y));
      high.push_back(b.resize(b.compare(I::ult, name == "IAddCarry" ? low.back() : x, y), width));
    }
  }
  low.append(high);
  return low;
}

/// SDot, UDot and SUDot, on vectors or on four packed bytes.
Value integerDot(ScalarBuilder &b, llvm::StringRef name, Type result, llvm::ArrayRef<Scalars> x) {
  auto widen = [&](size_t operand, bool isSigned) {
    Scalars parts = x[operand].size() > 1
                        ? x[operand]
                        : reinterpret(b, x[operand], llvm::SmallVector<Type>(4, b.getI8Type()));
    for (Value &part : parts)
      part = b.resize(part, result.getIntOrFloatBitWidth(), isSigned);
    return parts;
  };
  bool isSigned = name.front() == 'S';
  Scalars left = widen(0, isSigned), right = widen(1, name.starts_with("SD"));
  Value product = b.dot(left, right);
  if (!name.ends_with("AccSat"))
    return product;
  Value start = x[2][0], sum = b.add(product, start), zero = b.like(sum, 0);
  if (!isSigned)
    return b.select(b.compare(I::ult, sum, start), b.like(sum, -1), sum);
  Value lowest = b.fromBits(result, uint64_t{1} << (b.widthOf(sum) - 1));
  Value negative = b.compare(I::slt, product, zero);
  return b.select(b.compare(I::ne, negative, b.compare(I::slt, sum, start)),
                  b.select(negative, lowest, b.invert(lowest)), sum);
}

} // namespace

Scalars Scalarizer::rearrange(const Instruction &instruction) {
  llvm::StringRef name = instruction.name;
  llvm::ArrayRef<Scalars> x = instruction.operands;
  size_t count = instruction.result->scalars;
  Scalars result;
  if (name == "CompositeConstruct" || name == "CompositeConstructReplicateEXT") {
    for (size_t i = 0; result.size() < count; ++i)
      result.append(x[i % x.size()]);
  } else if (name == "CompositeExtract") {
    llvm::append_range(result, llvm::ArrayRef(x[0]).slice(
                                   offsetOf(instruction.shapes[0], instruction.literals), count));
  } else if (name == "CompositeInsert") {
    result = x[1];
    llvm::copy(x[0], result.begin() + offsetOf(instruction.result, instruction.literals));
  } else if (name == "VectorShuffle") {
    for (uint32_t i : instruction.literals)
      result.push_back(i == ~0U          ? builder.undefined(x[0][0].getType())
                       : i < x[0].size() ? x[0][i]
                                         : x[1][i - x[0].size()]);
  } else if (name == "VectorExtractDynamic" || name == "VectorInsertDynamic") {
    Value index = x.back()[0], chosen = x[0][0];
    Value inRange =
        builder.compare(I::ult, index, builder.like(index, static_cast<int64_t>(x[0].size())));
    for (auto [i, element] : llvm::enumerate(x[0])) {
      Value here = builder.compare(I::eq, index, builder.like(index, static_cast<int64_t>(i)));
      if (x.size() == 3)
        result.push_back(builder.definedIf(inRange, builder.select(here, x[1][0], element)));
      else
        chosen = builder.select(here, element, chosen);
    }
    if (x.size() == 2)
      result = {builder.definedIf(inRange, chosen)};
  } else if (name == "Transpose") {
    size_t columns = instruction.result->count, rows = count / columns;
    for (size_t i = 0; i < count; ++i)
      result.push_back(x[0][i % rows * columns + i / rows]);
  } else if (name == "Bitcast") {
    result = reinterpret(builder, x[0], scalarTypes(*instruction.result));
  }
  return result;
}

/// Products that combine several components.
Scalars Scalarizer::multiplyOut(const Instruction &instruction) {
  llvm::StringRef name = instruction.name;
  llvm::ArrayRef<Scalars> x = instruction.operands;
  if (name == "Any" || name == "All") {
    Value result = x[0][0];
    for (Value each : llvm::drop_begin(x[0]))
      result = emitComponent(builder, name == "Any" ? "LogicalOr" : "LogicalAnd", each.getType(),
                             {result, each});
    return {result};
  }
  if (name == "IAddCarry" || name == "ISubBorrow" || name.ends_with("MulExtended"))
    return withCarry(builder, name, x[0], x[1]);
  if (name != "Dot" && (name.ends_with("Dot") || name.ends_with("DotAccSat")))
    return {integerDot(builder, name, instruction.result->scalar, x)};

  // All the others multiply a matrix of `inner` columns by one of `inner` rows.
  size_t inner = name == "OuterProduct"                         ? 1
                 : name == "Dot" || name == "VectorTimesMatrix" ? x[0].size()
                 : name == "MatrixTimesVector" || name == "MatrixTimesMatrix"
                     ? instruction.shapes[0]->count
                     : 0;
  Scalars result;
  for (size_t i = 0; inner != 0 && i < instruction.result->scalars; ++i) {
    size_t rows = x[0].size() / inner;
    Scalars row;
    for (size_t k = 0; k < inner; ++k)
      row.push_back(x[0][k * rows + i % rows]);
    result.push_back(builder.dot(row, llvm::ArrayRef(x[1]).slice(i / rows * inner, inner)));
  }
  return result;
}

Scalars Scalarizer::compute(const Instruction &instruction) {
  if (!instruction.result)
    refuse("is not supported on the CPU");
  llvm::SmallVector<Type> types = scalarTypes(*instruction.result);
  if (types.empty() || instruction.name == "Undef")
    return filled(*instruction.result, true);
  Scalars result = rearrange(instruction);
  if (result.empty())
    result = multiplyOut(instruction);
  if (result.empty())
    result = emitLibraryWhole(builder, instruction.name, types, instruction.operands);
  for (size_t i = result.size(); i < types.size(); ++i) {
    // A scalar operand serves for every component.
    auto components = llvm::map_to_vector(
        instruction.operands, [&](const Scalars &each) { return each[i % each.size()]; });
    if (!result.emplace_back(emitComponent(builder, instruction.name, types[i], components)))
      refuse("is not supported on the CPU");
  }
  return result;
}

} // namespace spvrt::cpu
