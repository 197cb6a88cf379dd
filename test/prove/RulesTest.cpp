// Each rule of the graph, against plain evaluation on every value of its unknowns at a small width.

#include "prove/graph/Equality.h"
#include "prove/graph/Sample.h"

#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <random>

namespace spvrt::prove {
namespace {

using enum Arithmetic;

/// Builds each expression twice: in the graph, and as a table of its values for all the unknowns'.
class Twin : public scalar::Builder {
public:
  /// Nothing where a result is undefined.
  using Table = std::vector<std::optional<uint64_t>>;
  struct Expression {
    Term term;
    Width width;
    Table table;
  };

  /// `rows` has the values of the unknowns, for each row of the tables.
  Twin(Width width, std::vector<std::vector<uint64_t>> given, bool isCoarse = false)
      : graph({.isCoarse = isCoarse}), rows(std::move(given)) {
    for (const std::vector<uint64_t> &row : rows)
      samples.emplace_back(graph, [&row](const Node &node, uint64_t) { return row.at(node.data); });
    for (size_t index = 0; index < rows[0].size(); ++index) {
      Expression &own = all.emplace_back(
          graph.opaque({.kind = Kind::Input, .width = width, .data = index}), width);
      for (const std::vector<uint64_t> &row : rows)
        own.table.emplace_back(row[index]);
    }
  }

  scalar::Value constant(Width width, uint64_t bits) override {
    all.emplace_back(graph.constant(width, bits), width,
                     Table(rows.size(), bits & scalar::maskOf(width)));
    return all.size() - 1;
  }

  scalar::Value apply(Arithmetic op, Width width,
                      std::span<const scalar::Value> operands) override {
    Terms terms;
    for (scalar::Value operand : operands)
      terms.push_back(all[operand].term);
    Expression made{graph.apply(op, width, terms), width, Table(rows.size())};
    for (size_t row = 0; row < rows.size(); ++row) {
      scalar::Folder folder;
      std::vector<scalar::Value> numbers;
      for (scalar::Value operand : operands)
        if (std::optional<uint64_t> bits = all[operand].table[row])
          numbers.push_back(folder.constant(all[operand].width, *bits));
      if (numbers.size() != operands.size())
        continue;
      if (auto isUndefined = scalar::buildIsUndefined(folder, op, width, numbers);
          !isUndefined || folder.bitsOf(*isUndefined) == 0)
        made.table[row] = folder.bitsOf(folder.apply(op, width, numbers));
    }
    all.push_back(std::move(made));
    return all.size() - 1;
  }

  Width widthOf(scalar::Value value) const override { return all[value].width; }

  /// Whether `term` has the values of an expression, wherever that is defined and `care` holds.
  bool agrees(Term term, scalar::Value value, std::optional<scalar::Value> care = {},
              bool isFloat = false) {
    for (size_t row = 0; row < rows.size(); ++row) {
      std::optional<uint64_t> wanted = all[value].table[row];
      if (!wanted || (care && all[*care].table[row] != 1) || samples[row][term] == *wanted)
        continue;
      if (!isFloat || !std::isnan(scalar::toDouble(*wanted, 16)) ||
          !std::isnan(scalar::toDouble(samples[row][term], 16)))
        return false;
    }
    return true;
  }
  bool isRight(scalar::Value value) { return agrees(all[value].term, value); }

  Graph graph;
  std::deque<Expression> all;

private:
  std::vector<std::vector<uint64_t>> rows;
  std::deque<Sample> samples;
};

std::vector<std::vector<uint64_t>> allValues(Width width, int unknowns) {
  std::vector<std::vector<uint64_t>> rows(size_t{1} << width * unknowns);
  for (size_t row = 0; row < rows.size(); ++row)
    for (int index = 0; index < unknowns; ++index)
      rows[row].push_back(row >> index * width & scalar::maskOf(width));
  return rows;
}

constexpr std::array kBinary{Add,  Sub,  Mul, UMulHigh, SMulHigh, UDiv, URem, SDiv,
                             SRem, SMod, And, Or,       Xor,      Shl,  LShr, AShr};
constexpr std::array kComparisons{Equal, ULess, SLess};

TEST(Rules, TwoOperationsWithAnyConstants) {
  constexpr Width kWidth = 4;
  for (Arithmetic inner : kBinary)
    for (uint64_t first = 0; first < 16; ++first) {
      Twin twin(kWidth, allValues(kWidth, 1));
      scalar::Value c = twin.constant(kWidth, first);
      for (scalar::Value x : {twin.combine(inner, 0, c), twin.combine(inner, c, 0)})
        for (uint64_t second = 0; second < 16; ++second) {
          scalar::Value d = twin.constant(kWidth, second);
          for (Arithmetic outer : kBinary)
            ASSERT_TRUE(twin.isRight(twin.combine(outer, x, d)))
                << infoOf(inner).name << first << infoOf(outer).name << second;
          for (Arithmetic test : kComparisons)
            ASSERT_TRUE(twin.isRight(twin.compare(test, x, d)) &&
                        twin.isRight(twin.compare(test, d, x)))
                << infoOf(inner).name << first << infoOf(test).name << second;
        }
    }
}

TEST(Rules, TwoOperationsOfTwoUnknowns) {
  Twin twin(4, allValues(4, 2));
  for (Arithmetic inner : kBinary)
    for (uint64_t number = 0; number < 3; ++number)
      for (Arithmetic outer : kBinary)
        ASSERT_TRUE(
            twin.isRight(twin.combine(outer, 0, twin.combine(inner, twin.constant(4, number), 1))))
            << infoOf(outer).name << infoOf(inner).name << number;
}

TEST(Rules, AnyChainOfWidths) {
  Twin twin(4, allValues(4, 1));
  for (Width middle : {2, 3, 4, 6, 8})
    for (Width last : {2, 3, 4, 5, 6, 8})
      for (Arithmetic first : {UResize, SResize})
        for (Arithmetic second : {UResize, SResize})
          EXPECT_TRUE(twin.isRight(twin.make(second, last, {twin.make(first, middle, {0})})));
}

TEST(Rules, Halving) {
  Graph graph({});
  Term number = graph.intern({Kind::Input, 8}), times = graph.intern({Kind::Input, 32});
  Term halved = graph.halve(number, times),
       isZero = graph.compare(Equal, halved, graph.like(number, 0));
  for (uint64_t bits = 0; bits < 256; ++bits)
    for (uint64_t count : {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 40}) {
      Sample sample(graph,
                    [&](const Node &node, uint64_t) { return node.width == 8 ? bits : count; });
      ASSERT_EQ(sample[halved], bits >> count);
      ASSERT_EQ(sample[isZero], bits >> count == 0);
    }
}

TEST(Rules, MinimaAndMaximaInAnyOrder) {
  for (Arithmetic order : {ULess, SLess})
    for (uint64_t bound = 0; bound < 8; ++bound) {
      Twin twin(3, allValues(3, 2));
      std::array<scalar::Value, 4> parts{0, 1, twin.constant(3, bound),
                                         twin.constant(3, bound + 1)};
      for (uint32_t choice = 0; choice < 256; ++choice) {
        auto part = [&](int index) { return parts[choice >> 2 * index & 3]; };
        scalar::Value chosen = twin.select(twin.compare(order, part(0), part(1)), part(2), part(3));
        ASSERT_TRUE(twin.isRight(chosen)) << choice;
        for (scalar::Value other : parts)
          ASSERT_TRUE(twin.isRight(twin.compare(order, other, chosen))) << choice;
      }
      auto maximum = [&](scalar::Value a, scalar::Value b) {
        return twin.all[twin.select(twin.compare(order, a, b), b, a)].term;
      };
      EXPECT_EQ(maximum(0, 1), maximum(1, 0));
    }
}

/// Random numbers and conditions, each made of earlier ones.
struct Expressions {
  Expressions(Twin &twin, uint32_t seed, std::span<const Arithmetic> ops) : random(seed) {
    conditions.push_back(twin.compare(ULess, 0, 1));
    for (int step = 0; step < 30; ++step) {
      scalar::Value a = number(), b = random() % 3 == 0 ? twin.constant(3, random()) : number();
      if (uint32_t kind = random() % 8; kind < 3)
        numbers.push_back(twin.combine(ops[random() % ops.size()], a, b));
      else if (kind < 5)
        numbers.push_back(twin.select(condition(), a, b));
      else if (kind < 7)
        conditions.push_back(twin.compare(kComparisons[random() % 3], a, b));
      else
        conditions.push_back(twin.combine(std::array{And, Or, Xor}[random() % 3], condition(),
                                          twin.invert(condition())));
    }
  }
  scalar::Value number() { return numbers[random() % numbers.size()]; }
  scalar::Value condition() { return conditions[random() % conditions.size()]; }

  std::mt19937 random;
  std::vector<scalar::Value> numbers{0, 1}, conditions;
};

TEST(Rules, RandomExpressionsUnderRandomConditions) {
  for (uint32_t seed = 0; seed < 400; ++seed) {
    Twin twin(3, allValues(3, 2), seed % 4 == 3);
    Expressions made(twin, seed, kBinary);
    for (scalar::Value value = 0; value < twin.all.size(); ++value) {
      ASSERT_TRUE(twin.isRight(value)) << seed;
      scalar::Value care = made.condition();
      ASSERT_TRUE(
          twin.agrees(twin.graph.prune(twin.all[value].term, twin.all[care].term), value, care))
          << seed;
    }
  }
}

TEST(Rules, WhatEqualityShowsIsTrue) {
  size_t shown = 0;
  for (uint32_t seed = 0; seed < 150; ++seed) {
    Twin twin(3, allValues(3, 2));
    Expressions made(twin, seed, std::array{Add, Sub, Mul, And, Xor, UMulHigh});
    Equality equality(twin.graph, false, nullptr);
    for (int step = 0; step < 300; ++step) {
      scalar::Value a = step % 2 ? made.number() : made.condition(),
                    b = step % 2 ? made.number() : made.condition();
      scalar::Value care = twin.combine(And, made.condition(), made.condition());
      if (twin.all[a].term == twin.all[b].term || twin.all[care].term == kFalse ||
          !equality.holds(twin.all[a].term, twin.all[b].term, twin.all[care].term))
        continue;
      ++shown;
      ASSERT_TRUE(twin.agrees(twin.all[a].term, b, care)) << seed;
    }
  }
  EXPECT_GT(shown, 1000U);
}

TEST(Rules, NoneGivesAValueToAnUndefinedResult) {
  Graph graph({});
  Term x = graph.intern({.kind = Kind::Input, .width = 32}),
       u = graph.intern({Kind::Undefined, 32});
  for (Arithmetic shift : {Shl, LShr, AShr})
    for (Term shifted : {x, graph.like(x, 1)})
      EXPECT_TRUE(graph[graph.combine(shift, shifted, graph.like(x, 32))].is(shift));
  EXPECT_TRUE(graph[graph.combine(SMod, graph.like(x, -7), graph.like(x, 2))].is(SMod));
  EXPECT_TRUE(graph[graph.make(FToU, 32, {graph.like(x, scalar::fromDouble(-2, 32))})].is(FToU));
  for (Arithmetic op : {Sub, Xor})
    EXPECT_TRUE(graph[graph.combine(op, u, u)].hasUndefined);
  for (Arithmetic op : kComparisons)
    EXPECT_TRUE(graph[graph.compare(op, u, u)].hasUndefined);
}

TEST(Rules, FloatsOnEveryHalf) {
  auto half = [](double number) { return scalar::fromDouble(number, 16); };
  const std::vector<double> special{0.0, -0.0, 1,     -1,       2,        -0.25,
                                    3,   4096, 32768, HUGE_VAL, -HUGE_VAL};
  std::vector<std::vector<uint64_t>> rows;
  rows.reserve(1 << 16);
  for (uint64_t bits = 0; bits < 1 << 16; ++bits)
    rows.push_back(
        {bits, bits % 2 ? half(special[bits / 2 % special.size()]) : mix(bits, 1) & 0xFFFF});
  Twin twin(16, std::move(rows));
  scalar::Value negated = twin.make(FNeg, 16, {0});
  std::vector<scalar::Value> others{1, twin.make(FNeg, 16, {1}), twin.make(FNeg, 16, {negated})};
  for (double number : special)
    others.push_back(twin.constant(16, half(number)));
  for (Arithmetic op : {FAdd, FSub, FMul, FDiv})
    for (size_t index = 0; scalar::Value other : others)
      for (scalar::Value own = index++ % 2 ? 0 : negated;
           scalar::Value value : {twin.combine(op, own, other), twin.combine(op, other, own)}) {
        ASSERT_TRUE(twin.agrees(twin.all[value].term, value, {}, true)) << infoOf(op).name << index;
        twin.all[value].table = {};
      }
}

TEST(Rules, FloatControlsTurnFoldingOff) {
  Graph graph({.keepsFloats = true});
  Term one = graph.constant(32, scalar::fromDouble(1, 32)), x = graph.intern({Kind::Input, 32});
  EXPECT_TRUE(graph[graph.combine(FAdd, one, one)].is(FAdd));
  EXPECT_TRUE(graph[graph.combine(FMul, x, one)].is(FMul));
}

/// Interprets a chain of stores on bytes.
std::array<uint8_t, 64> bytesOf(const Graph &graph, Term memory,
                                const std::function<size_t(Term)> &placeOf) {
  std::array<uint8_t, 64> bytes{};
  if (Node node = graph[memory]; node.kind == Kind::Store) {
    bytes = bytesOf(graph, node.operands[0], placeOf);
    std::fill_n(&bytes[placeOf(node.operands[1])], graph.widthOf(node.operands[2]) / 8,
                *graph.bitsOf(node.operands[2]));
  }
  return bytes;
}

TEST(Rules, StoresAreForwardedAndSortedOnlyWhereTheyAreApart) {
  size_t forwarded = 0;
  for (uint32_t seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    Graph graph({});
    Term unknown = graph.intern({Kind::Input, 32}),
         memory = graph.intern({Kind::InitialMemory, kMemory});
    auto placeOf = [&](Term address) {
      return graph[address].data + (graph[address].operands[1] == unknown ? seed % 8 : 0);
    };
    std::array<uint8_t, 64> bytes{};
    for (uint8_t step = 1; step < 12; ++step) {
      uint32_t size = 1 << random() % 3;
      Term offset = graph.constant(32, random() % 8);
      Term address = graph.address({0, size}, graph.constant(32, 0),
                                   random() % 4 ? offset : graph.combine(Add, unknown, offset));
      Node loaded = graph[graph.load(memory, address, 8 * size, 0)];
      std::array<uint8_t, 64> seen{};
      if (loaded.kind == Kind::Load)
        seen = bytesOf(graph, loaded.operands[0], placeOf);
      else
        seen.fill(loaded.data);
      forwarded += loaded.kind != Kind::Load;
      ASSERT_TRUE(std::equal(&bytes[placeOf(address)], &bytes[placeOf(address) + size],
                             &seen[placeOf(address)]))
          << seed;
      memory = graph.store(memory, address, graph.constant(8 * size, step), 0);
      std::fill_n(&bytes[placeOf(address)], size, step);
      ASSERT_EQ(bytesOf(graph, memory, placeOf), bytes) << seed;
    }
  }
  EXPECT_GT(forwarded, 200U);
}

} // namespace
} // namespace spvrt::prove
