#include "model/contract/Satisfy.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

namespace spvrt::model {
namespace {

using testing::HasSubstr;

constexpr Scalar kInt32{Scalar::Kind::Signed, 32};

Contract parsed(const std::string &text) { return *Contract::parse({&text, 1}); }

std::string errorOf(const std::string &text) {
  Result<Contract> contract = Contract::parse({&text, 1});
  return contract ? "" : contract.error().message;
}

bool holds(const std::string &text, std::vector<Unknown> values = {}) {
  Contract contract = parsed(text);
  return !Satisfier(contract).findBroken(values);
}

TEST(Contract, OperatorsBindAsInGlsl) {
  for (const char *text :
       {"1 + 2 * 3 == 7", "1 << 2 + 1 == 8", "7 - 2 - 1 == 4", "(6 & 3) == 2", "(4 | 1 ^ 1) == 4",
        "-7 / 2 == -3", "false || true && !false", "(1 < 2 ? 5 : 6) == 5", "0x10 == 16u",
        "1.5e1 == 15", "1e-1 < 0.2f", "min(3, 4) + max(3, 4) == 7", "findMSB(12) == bitCount(7)",
        "~0 == -1", "5000000000 > 4294967295", "-8 >> 1 == -4"})
    EXPECT_TRUE(holds(text)) << text;
  for (const char *text : {"1 > 2", "1 == 1 && 2 != 2", "!(3 >= 3)", "2 <= 1.5", "0"})
    EXPECT_FALSE(holds(text)) << text;
}

TEST(Contract, AnUndefinedResultCountsOnlyWhereItIsEvaluated) {
  EXPECT_FALSE(holds("8 % n == 0", {{}}));
  EXPECT_FALSE(holds("!(8 % n == 0)", {{}}));
  EXPECT_FALSE(holds("1 << n != 3", {{.bits = 32}}));
  EXPECT_TRUE(holds("n == 0 || 8 % n == 0", {{}}));
  EXPECT_TRUE(holds("(n != 0 ? 8 / n : 1) == 1", {{}}));
}

TEST(Contract, IntegersDoNotWrap) {
  EXPECT_TRUE(holds("n * n > n", {{.bits = 0x10000}}));
  EXPECT_TRUE(holds("(n & (n - 1)) == 0", {{}}));
  EXPECT_FALSE(holds("a - b >= 4", {{.bits = 1}, {.bits = 2}}));
  EXPECT_TRUE(holds("a - b >= 4 || a < b", {{.bits = 1}, {.bits = 2}}));
  EXPECT_TRUE(holds("i < n && i != n", {{kInt32, 0xFFFFFFFF}, {.bits = 0xFFFFFFFF}}));
}

TEST(Contract, ADefinitionHasTheBitsOfEveryValueThatSatisfiesIt) {
  constexpr uint64_t kValues[] = {0,  1,          3,          31,         32,
                                  64, 0x7FFFFFFF, 0x80000000, 0xFFFFFFC1, 0xFFFFFFFF};
  int definitions = 0;
  for (const char *text :
       {"a == 1 << b", "a == b * c + 1", "a == (b + 63) / 64", "a == b / 2 + c", "a == min(b, c)",
        "a == b - c", "a == (b < c)", "a == b >> c", "a == b % c"})
    for (Scalar type : {kUint32, kInt32}) {
      Contract contract = parsed(text);
      for (uint64_t a : kValues)
        for (uint64_t b : kValues)
          for (uint64_t c : kValues) {
            scalar::Folder folder;
            std::array<Typed, 3> values{{{folder.constant(32, a), kUint32},
                                         {folder.constant(32, b), kUint32},
                                         {folder.constant(32, c), type}}};
            auto definition = contract.buildDefinition(folder, contract.clauses[0], values);
            if (!definition ||
                folder.bitsOf(contract.build(folder, contract.clauses[0], values)) == 0)
              continue;
            ++definitions;
            EXPECT_EQ(folder.bitsOf(definition->second), a) << text << " " << b << " " << c;
          }
    }
  EXPECT_GT(definitions, 100);
}

TEST(Contract, NamesAndClauses) {
  Contract contract =
      parsed("p.items[2].x < length(0.1) && (0.2._m0 == spec(3) && y.length() > dispatch.z)");
  std::vector<std::string> names;
  names.reserve(contract.names.size());
  for (const Contract::Name &name : contract.names)
    names.push_back(name.spelling());
  EXPECT_THAT(names, testing::ElementsAre("p.items[2].x", "length(0.1)", "0.2._m0", "spec(3)",
                                          "length(y)", "dispatch.z"));
  ASSERT_EQ(contract.clauses.size(), 3U);
  EXPECT_EQ(contract.clauses[1].text, "0.2._m0 == spec(3)");
}

TEST(Contract, MistakesAreNamed) {
  EXPECT_THAT(errorOf("a = 4"), HasSubstr("'==' is expected at '= 4'"));
  EXPECT_THAT(errorOf("0 < a < 4"), HasSubstr("cannot be chained"));
  EXPECT_THAT(errorOf("(a < 4"), HasSubstr("')' is expected at the end"));
  EXPECT_THAT(errorOf(""), HasSubstr("a name or a number is expected"));
  EXPECT_THAT(errorOf("sqrt(a) < 4"), HasSubstr("one of min, max"));
  EXPECT_THAT(errorOf("a < 4x"), HasSubstr("a number is expected at '4x'"));
  EXPECT_THAT(errorOf(std::string(100000, '(')), HasSubstr("too long"));
  EXPECT_THROW(holds("n & n - 1 == 0", {{}}), Contract::TypeError);
  EXPECT_THROW(holds("x % 2 == 0", {{kFloat32}}), Contract::TypeError);
}

TEST(Satisfier, RepairsRandomValuesAndKeepsThemVaried) {
  for (const char *text :
       {"a >= b && b % 4 == 0 && b > 0 && c != 0", "a == 1 << b && c < a", "a == b * c",
        "a == (b + 63) / 64 && c * 2 <= b", "bitCount(a) == 1 && b % a == 0 && c == b / a",
        "a + b + c == 1000 && a > b && b > c", "a * b <= c && a > 7 && b > 7"}) {
    Contract contract = parsed(text);
    Satisfier satisfier(contract);
    std::mt19937_64 random(1); // NOLINT(bugprone-random-generator-seed): the test must repeat.
    std::set<std::vector<uint64_t>> found;
    for (uint64_t seed = 0; seed < 100; ++seed) {
      std::vector<Unknown> values(3);
      for (Unknown &value : values)
        value.bits = random() % (uint64_t{2} << random() % 12);
      if (!satisfier.repair(values, seed))
        continue;
      EXPECT_EQ(satisfier.findBroken(values), nullptr) << text;
      found.insert({values[0].bits, values[1].bits, values[2].bits});
    }
    EXPECT_GE(found.size(), 50U) << text;
  }
}

TEST(Satisfier, KeepsWhatIsFixedAndWithinItsRange) {
  std::vector<Unknown> values{{.bits = 100, .isFixed = true}, {.bits = 2, .most = 64, .step = 2}};
  ASSERT_TRUE(Satisfier(parsed("n <= groups * 16")).solve(values));
  EXPECT_EQ(values[0].bits, 100U);
  EXPECT_GE(values[1].bits, 8U);
  EXPECT_EQ(values[1].bits % 2, 0U);
  EXPECT_FALSE(Satisfier(parsed("n <= groups")).solve(values));
}

TEST(Satisfier, FindsFloatsInNarrowRanges) {
  std::vector<Unknown> values{{kFloat32, kFloat32.fromNumber(NAN)}};
  ASSERT_TRUE(Satisfier(parsed("x > 0.001 && x < 0.002")).solve(values));
  EXPECT_NEAR(kFloat32.toNumber(values[0].bits), 0.0015, 0.0005);
}

} // namespace
} // namespace spvrt::model
