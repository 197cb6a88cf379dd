// Z3's reading of each operation, against the evaluation that the rules are tested by.

#include "prove/solve/Z3.h"

#include <gtest/gtest.h>

#include <cmath>

namespace spvrt::prove {
namespace {

using enum Arithmetic;

class Solving : public testing::Test {
protected:
  Term unknown(uint64_t number, Width width) {
    return graph.intern({.kind = Kind::Input, .width = width, .data = number});
  }

  Graph graph{{}};
  Terms facts;
  uint64_t steps = UINT32_MAX;
  std::unique_ptr<Solver> solver = makeZ3Solver(graph, facts, steps);
};

TEST_F(Solving, AgreesWithEvaluation) {
  const std::array<std::array<uint64_t, 4>, 3> kIntegers{
      {{0xB6, 3, 2, 4}, {0x35, 2, 0xF1, 1}, {0x5C, 0xA7, 0, 8}}};
  const std::array<std::array<uint64_t, 4>, 3> kHalves{
      {{0x8000, 0}, {0xC000, 0x3C00}, {0xFC00, 0x7E00}}};
  size_t checked = 0;
  for (auto op = Add; op <= FAbs; op = Arithmetic(uint8_t(op) + 1))
    for (const auto &values : scalar::isOfFloats(op) ? kHalves : kIntegers) {
      Width from = scalar::isOfFloats(op) ? 16 : 8;
      bool isTest = (op >= Equal && op <= SLess) || (op >= FEqual && op <= IsInf);
      Width width = isTest ? 1 : op == UResize || op == SResize ? 16 : from;
      scalar::Folder folder;
      Terms operands, numbers;
      Term care = kTrue;
      for (size_t index = 0; index < infoOf(op).operands && op != Select; ++index) {
        operands.push_back(unknown(index, from));
        numbers.push_back(folder.constant(from, values[index]));
        care = graph.both(
            care, graph.compare(Equal, operands.back(), graph.constant(from, values[index])));
      }
      if (operands.empty())
        continue;
      std::optional<Term> isUndefined = scalar::buildIsUndefined(folder, op, width, numbers);
      Term term = graph.opaque({Kind::Arithmetic, width, op, 0, 0, operands});
      Term wanted = graph.constant(width, folder.bitsOf(folder.apply(op, width, numbers)));
      EXPECT_EQ(solver->areEqual(term, wanted, care),
                !isUndefined || folder.bitsOf(*isUndefined) == 0)
          << infoOf(op).name << " of " << values[0];
      ++checked;
    }
  EXPECT_GT(checked, 90U);
}

TEST_F(Solving, ProvesWhatTheRulesDoNot) {
  Term x = unknown(0, 32), y = unknown(1, 32);
  Term sum = graph.combine(Add, graph.combine(And, x, y), graph.combine(Or, x, y));
  EXPECT_TRUE(solver->areEqual(sum, graph.combine(Add, x, y), kTrue));
  Term isRare = graph.compare(Equal, x, graph.like(x, 0x9E3779B9));
  EXPECT_FALSE(solver->areEqual(sum, graph.select(isRare, y, sum), kTrue));
  steps = 0;
  EXPECT_FALSE(solver->areEqual(graph.combine(Add, x, y), sum, kTrue));
}

} // namespace
} // namespace spvrt::prove
