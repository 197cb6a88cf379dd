// The ops of arith and math, lowered to SPIR-V and to C++, against the reference on the CPU.

#include "KernelWriter.h"
#include "run/cpu/Compare.h"
#include "spvrt/Translate.h"
#include "support/Format.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <random>
#include <set>

namespace spvrt::kernels {
namespace {

constexpr size_t kColumns = 4;

/// These tests judge the lowering, so they need a device that is right. lavapipe rounds doubles
/// wrongly if one for each lane does not fit in a register, as eight do not without AVX-512.
class FourLanes : public testing::Environment {
  void SetUp() override { setenv("LP_NATIVE_VECTOR_WIDTH", "128", 1); }
};

const testing::Environment *const kFourLanes = testing::AddGlobalTestEnvironment(new FourLanes);

bool isDenormal(const Type &type, uint64_t bits) {
  plan::Scalar scalar = type.scalar();
  return type.isFloat() && scalar.toNumber(bits) != 0 && (bits & scalar.fromNumber(HUGE_VAL)) == 0;
}

/// Whether Vulkan promises no result at all for an op on the numbers in `row`.
bool isOpen(const Op &op, const uint64_t *row) {
  const Type &type = op.operands.front();
  bool worksOnBits = op.name == "arith.remf" || op.name == "arith.bitcast" ||
                     op.properties.starts_with("roundingmode");
  for (size_t index = 0; index < op.operands.size() && !worksOnBits; ++index)
    if (op.operands[index] == type && isDenormal(type, row[index]))
      return true;
  return std::set<std::string>{"math.sin", "math.cos", "math.tan", "math.sincos"}.contains(
             op.name) &&
         std::abs(type.scalar().toNumber(row[0])) > std::numbers::pi;
}

/// Whether Vulkan or arith allow `got` for an op on the numbers in `row`.
bool isAllowed(Way way, const Op &op, const uint64_t *row, uint64_t got, uint64_t wanted) {
  const Type &to = op.results[op.result];
  plan::Scalar scalar = to.scalar();
  auto matches = [&](uint64_t bits) {
    return got == bits || (scalar.isNan(got) && scalar.isNan(bits));
  };
  if (matches(wanted) || (way == Way::Device && isOpen(op, row)))
    return true;
  if (!to.isFloat())
    return false;
  double result = scalar.toNumber(got), exact = scalar.toNumber(wanted);
  if (way == Way::Device && result == 0 && isDenormal(to, wanted) &&
      !op.properties.starts_with("roundingmode"))
    return true;
  if (op.precision == Precision::Exact || way == Way::Cpp)
    return op.name.ends_with("numf") && result == exact; // Either zero will do.
  if (op.name == "math.fma") {                           // It need not be fused.
    uint64_t product = scalar.fromNumber(scalar.toNumber(row[0]) * scalar.toNumber(row[1]));
    return isDenormal(to, product) ||
           matches(scalar.fromNumber(scalar.toNumber(product) + scalar.toNumber(row[2])));
  }
  double size = std::max(std::abs(exact), op.precision == Precision::Absolute ? 1.0 : 0.0);
  double share = op.precision == Precision::Absolute || to.width == 16 ? 0x1p-9 : 0x1p-16;
  double largest = scalar.toNumber(scalar.fromNumber(HUGE_VAL) - 1);
  return std::isfinite(exact) &&
         std::abs(std::clamp(result, -largest, largest) - exact) <= share * size;
}

/// Every pair of edge values, with a third beside it, and a small integer.
std::vector<uint64_t> edgeRows(const Type &type, size_t rows) {
  std::vector<uint64_t> edges = edgeValues(type), input;
  for (size_t row = 0; row < rows; ++row)
    input.insert(input.end(), {edges[row % edges.size()], edges[row / edges.size() % edges.size()],
                               edges[row * 7 / 3 % edges.size()], row / edges.size() % 15 - 7});
  return input;
}

Value applyToColumns(Writer &writer, const Op &op) {
  std::vector<Value> operands;
  operands.reserve(op.operands.size());
  for (const Type &type : op.operands)
    operands.push_back(writer.load(type == op.operands.front() ? operands.size() : 3, type));
  return writer.apply(op, operands);
}

void checkEdges(Way way, const Type &type, const std::string &shape, size_t lanes,
                const std::string &capabilities = {}) {
  std::vector<Op> ops = opsOn(type);
  std::erase_if(ops, [&](const Op &op) {
    // In C++ an index has 64 bits.
    return op.isRefused ||
           (way == Way::Cpp && (op.name.starts_with("math") || op.results[0].isIndex()));
  });
  Writer writer(shape, lanes, kColumns);
  writer.capabilities = capabilities;
  for (const Op &op : ops)
    writer.store(applyToColumns(writer, op), lanes - 1);
  size_t edges = edgeValues(type).size(), rows = (edges * edges + 63) / 64 * 64;
  std::vector<uint64_t> input = edgeRows(type, rows + lanes);
  std::vector<uint64_t> results = execute(way, writer, input, rows);
  std::vector<uint64_t> reference = execute(Way::Reference, writer, input, rows);
  ASSERT_FALSE(results.empty() || reference.empty());
  for (size_t column = 0; column < ops.size(); ++column) {
    std::vector<std::string> faults;
    for (size_t row = 0; row < rows && faults.size() < 8; ++row) {
      const uint64_t *given = &input[(row + lanes - 1) * kColumns];
      uint64_t got = results[row * ops.size() + column],
               wanted = reference[row * ops.size() + column];
      if (isAllowed(way, ops[column], given, got, wanted))
        continue;
      std::string text;
      for (size_t index = 0; index < ops[column].operands.size(); ++index)
        text += ops[column].operands[index] == type
                    ? type.scalar().toText(given[index] & type.scalar().mask()) + " "
                    : formatted("{} ", static_cast<int64_t>(given[3]));
      plan::Scalar result = writer.outputs[column].scalar();
      text += formatted("gives {}, not {}", result.toText(got), result.toText(wanted));
      if (std::ranges::count(faults, text) == 0)
        faults.push_back(text);
    }
    EXPECT_THAT(faults, testing::IsEmpty()) << ops[column].describe();
  }
}

class KernelEdges : public testing::TestWithParam<Type> {};

TEST_P(KernelEdges, Scalars) { checkEdges(Way::Device, GetParam(), "", 1); }

TEST_P(KernelEdges, Vectors) { checkEdges(Way::Device, GetParam(), "2x", 2); }

INSTANTIATE_TEST_SUITE_P(, KernelEdges, testing::ValuesIn(allTypes()),
                         [](const auto &each) { return each.param.name; });

TEST(NarrowTypes, ComputeTheSameWithoutTheirCapabilities) {
  for (const Type &type : allTypes())
    if (type.width == 8 || type.width == 16) {
      SCOPED_TRACE(type.name);
      checkEdges(Way::Device, type, "2x", 2, "Shader, Int64, Float64");
    }
  checkEdges(Way::Device, {"f16", 16}, "", 1, "Shader, Int64, Float64, Float16");
}

TEST(EmitC, ComputesAllOfArith) {
  for (const Type &type : allTypes())
    if (type.isFloat() || type.width == 1 || type.width == 4 || type.width == 8 ||
        type.width == 33 || type.width == 64) {
      SCOPED_TRACE(type.name);
      checkEdges(Way::Cpp, type, "", 1);
    }
}

/// A wrong lowering, in the form of another kernel's, which differs only for the smallest integer.
TEST(Reference, FailsALoweringThatIsWrongOnlyAtAnExtreme) {
  auto kernel = [](std::string_view operand) {
    return formatted(R"(gpu.module @m {{ gpu.func @k(%data: memref<64xi32>) kernel {{
      %t = gpu.thread_id x
      %x = memref.load %data[%t] : memref<64xi32>
      %least = arith.constant -2147483647 : i32
      %clamped = arith.maxsi %x, %least : i32
      %y = arith.addi {}, %least : i32
      memref.store %y, %data[%t] : memref<64xi32>
      gpu.return }} }})",
                     operand);
  };
  run::Session session;
  auto kindOf = [&](std::string_view lowered) {
    std::string source = kernel("%x");
    return cpu::compareWithDevice(*exportModule(kernel(lowered), "k.mlir"),
                                  {.mlir = source, .isKernel = true}, session, {}, {})
        ->verdict.kind;
  };
  EXPECT_EQ(kindOf("%x"), Kind::None);
  EXPECT_EQ(kindOf("%clamped"), Kind::BitsDiffer);
}

TEST(KernelErrors, NameTheLineOfAFunctionOfDoubles) {
  for (const Op &op : opsOn({"f64", 64})) {
    if (!op.isRefused)
      continue;
    Writer writer("", 1, kColumns);
    writer.store(applyToColumns(writer, op), 0);
    std::string text = writer.text(), before = text.substr(0, text.find(op.name));
    Result<Words> words = exportModule(text, "k.mlir");
    ASSERT_FALSE(words) << op.describe();
    EXPECT_THAT(words.error().message,
                testing::StartsWith(formatted("k.mlir:{}:", std::ranges::count(before, '\n') + 1)));
  }
}

/// A kernel of exact ops, in selections and loops, on a few types and one shape.
class RandomKernel {
public:
  explicit RandomKernel(uint32_t seed)
      : random(seed), shape(pick(kShapes)), writer(shape.first, shape.second, kColumns) {
    std::vector<Type> types{{"i1", 1}};
    for (size_t column = 0; column < kColumns; ++column) {
      types.push_back(pick(allTypes()));
      pool.push_back(tame(writer.load(column, types.back())));
    }
    for (const Type &type : types)
      for (const Op &op : opsOn(type))
        if (op.precision == Precision::Exact &&
            std::ranges::count(types, op.results[op.result]) != 0)
          ops.push_back(op);
    for (size_t row = 0; row < 64 + shape.second; ++row)
      for (size_t column = 0; column < kColumns; ++column)
        input.push_back(below(2) == 0 ? pick(edgeValues(types[column + 1])) : random());
    for (int count = 0; count < 12; ++count) {
      Value value = step(0);
      writer.store(value, below(shape.second));
    }
  }

private:
  static inline const std::vector<std::pair<std::string, size_t>> kShapes{
      {"", 1},   {"", 1},   {"", 1},   {"1x", 1},  {"2x", 2},
      {"3x", 3}, {"4x", 4}, {"5x", 5}, {"2x2x", 4}};

  size_t below(size_t count) { return random() % count; }
  template <typename T>
  T pick(const std::vector<T> &list) {
    return list[below(list.size())];
  }

  /// Vulkan leaves denormals and the bits of NaNs open, and arith some signs of zero.
  Value tame(const Value &value) {
    if (!value.type.isFloat())
      return value;
    Value isNormal = writer.emit("math.isnormal", {value}, {"i1", 1});
    return writer.select(isNormal, value,
                         writer.constant(value.type, value.type.scalar().fromNumber(1.5)));
  }

  /// Mostly one of the latest, so that values depend on each other.
  Value operand(const Type &type) {
    if (below(8) != 0)
      for (size_t index = pool.size(); index-- > 0;)
        if (pool[index].type == type && below(2) == 0)
          return pool[index];
    if (below(2) == 0)
      return tame(writer.load(below(kColumns), type));
    return tame(writer.constant(type, pick(edgeValues(type))));
  }

  Value region(int depth, const Type &type, const std::vector<Value> &arguments) {
    size_t outer = pool.size();
    pool.insert(pool.end(), arguments.begin(), arguments.end());
    for (size_t count = 1 + below(3); count > 0; --count)
      step(depth + 1);
    Value result = operand(type);
    pool.resize(outer);
    return result;
  }

  Value step(int depth) {
    Type type = pick(pool).type;
    size_t kind = below(depth < 2 ? 12 : 10);
    Value value;
    if (kind == 11) {
      value = writer.choose(operand({"i1", 1}), type, [&] { return region(depth, type, {}); });
    } else if (kind == 10) {
      Value trips = operand(below(2) == 0 ? Type{"i32", 32} : Type{"i4", 4});
      value = writer.loop(trips, operand(type),
                          [&](const Value &now) { return region(depth, type, {now}); });
    } else if (kind == 9) {
      std::vector<Value> operands{operand({"i1", 1}), operand(type), operand(type)};
      value = writer.emit("arith.select", operands, type);
    } else {
      Op op = pick(ops);
      std::vector<Value> operands;
      operands.reserve(op.operands.size());
      for (const Type &each : op.operands)
        operands.push_back(operand(each));
      value = tame(writer.apply(op, operands));
    }
    return pool.emplace_back(value);
  }

  std::mt19937_64 random;
  std::pair<std::string, size_t> shape;
  std::vector<Value> pool;
  std::vector<Op> ops;

public:
  Writer writer;
  std::vector<uint64_t> input;
};

/// SPVRT_RANDOM_KERNELS asks for a longer run, and SPVRT_FIRST_KERNEL for other seeds.
TEST(RandomKernels, AgreeWithTheReference) {
  const char *count = std::getenv("SPVRT_RANDOM_KERNELS"),
             *start = std::getenv("SPVRT_FIRST_KERNEL");
  uint32_t first = start ? std::stoul(start) : 0, end = first + (count ? std::stoul(count) : 30);
  for (uint32_t seed = first; seed < end; ++seed) {
    RandomKernel kernel(seed);
    SCOPED_TRACE(formatted("seed {}{}", seed, end == first + 1 ? "\n" + kernel.writer.text() : ""));
    EXPECT_EQ(execute(Way::Device, kernel.writer, kernel.input, 64),
              execute(Way::Reference, kernel.writer, kernel.input, 64));
  }
}

} // namespace
} // namespace spvrt::kernels
