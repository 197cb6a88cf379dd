// The launches that are drawn for a shader, and how they shrink, grow and are repeated.

#include "run/search/Jobs.h"
#include "run/search/Roles.h"
#include "spvrt/Glsl.h"

#include <gmock/gmock.h>

#include <cstring>

namespace spvrt::search {
namespace {

using plan::Launch;
using testing::ElementsAre;
using Source = Launch::Source;

/// A compute shader with the parameters `p.a` and `p.b`, and two buffers.
Words compile(const std::string &body) {
  Result<Words> words = compileGlsl(R"(#version 450
    layout(local_size_x = 4) in;
    layout(push_constant) uniform Parameters { uint a, b; } p;
    layout(binding = 0) buffer Target { uint target[]; };
    layout(binding = 1) buffer Source { uint source[]; };
    void main() { uint i = gl_GlobalInvocationID.x; )" +
                                        body + "}",
                                    "test", {});
  if (!words)
    throw std::runtime_error(words.error().message);
  return *words;
}

/// The roles of `p.a`, in words.
std::string rolesIn(const std::string &body) {
  Words words = compile(body);
  std::map<MemberKey, Roles> all;
  findRoles({words, 0, {}}, all);
  const Roles &roles = all[{kPushSet, 0, 0}];
  std::string text;
  for (auto [has, name] : {std::pair(roles.isBound, "bound"),
                           {roles.isDivisor, "divisor"},
                           {roles.isEquated, "equated"},
                           {roles.isStoreStride, "store stride"},
                           {roles.isLoadStride, "load stride"}})
    if (has)
      text += (text.empty() ? "" : ", ") + std::string(name);
  return text;
}

std::shared_ptr<const plan::LaunchSource> launchesOf(const std::string &body,
                                                     const run::Inputs &inputs = {}) {
  Words words = compile(body);
  Result<plan::Workload> workload =
      makeWorkload({.original = {words}, .candidates = {{"run", {words}}}, .inputs = inputs});
  if (!workload || !workload->jobs.front().launches)
    throw std::runtime_error("the shader has no launches");
  return workload->jobs.front().launches;
}

/// `p.a` and `p.b`, as the shader gets them.
std::array<uint32_t, 2> parametersOf(const plan::Plan &plan) {
  std::array<uint32_t, 2> values{};
  std::memcpy(values.data(),
              plan.resources[plan.pipelines.front().pushConstants].data.bytes().data(),
              sizeof values);
  return values;
}

uint32_t resourceAt(const plan::Plan &plan, uint32_t binding) {
  return std::ranges::find(plan.pipelines.front().bindings, binding, &plan::Binding::binding)
      ->elements.front()
      .resource;
}

constexpr uint32_t kDraws = 200;
constexpr const char *kBoundAndDivisor = "if (i < p.a) target[i] = source[i] / p.b;";

TEST(Roles, FollowTheDataFlow) {
  EXPECT_EQ(rolesIn("target[i] = p.a;"), "");
  EXPECT_EQ(rolesIn("if (i < p.a) target[i] = 1;"), "bound");
  EXPECT_EQ(rolesIn("uint end = p.a + 1; if (i < end) target[i] = 1;"), "bound");
  EXPECT_EQ(rolesIn("if (i < p.b) target[i] = p.a;"), "");
  EXPECT_EQ(rolesIn("target[i] = i / p.a;"), "divisor");
  EXPECT_EQ(rolesIn("target[i] = p.a / 3;"), "");
  EXPECT_EQ(rolesIn("if (p.a != 0) target[i] = i % p.a;"), "divisor, equated");
  EXPECT_EQ(rolesIn("target[i * p.a] = 1;"), "store stride");
  EXPECT_EQ(rolesIn("target[i] = source[i * p.a];"), "load stride");
}

TEST(Draws, ABoundIsSometimesZeroAndADivisorNever) {
  auto launches = launchesOf(kBoundAndDivisor);
  std::set<uint32_t> bounds, divisors;
  for (uint32_t number = 0; number < 2 * kDraws; ++number) {
    auto [bound, divisor] = parametersOf(launches->plan(*launches->launch(Source::Search, number)));
    bounds.insert(bound);
    divisors.insert(divisor);
  }
  EXPECT_TRUE(bounds.contains(0));
  EXPECT_GT(bounds.size(), 30U);
  EXPECT_FALSE(divisors.contains(0));
}

TEST(Draws, AStrideMostlyKeepsRowsApart) {
  auto launches = launchesOf("if (i < p.a) target[gl_WorkGroupID.y * p.b + i] = 1;");
  uint32_t apart = 0;
  for (uint32_t number = 0; number < kDraws; ++number) {
    std::vector<uint64_t> values = launches->launch(Source::Search, number)->values;
    apart += values[1] >= values[0];
  }
  EXPECT_GT(apart, kDraws * 2 / 3);
}

TEST(Draws, VaryOnlyTheAxesThatTheShaderTellsApart) {
  auto launches = launchesOf(kBoundAndDivisor);
  std::set<uint32_t> widths, heights;
  for (uint32_t number = 0; number < kDraws; ++number) {
    Launch launch = *launches->launch(Source::Search, number);
    widths.insert(launch.arguments[0]);
    heights.insert(launch.arguments[1]);
  }
  EXPECT_THAT(widths, testing::IsSupersetOf({1U, 2U, 3U, 4U, 17U}));
  EXPECT_THAT(heights, ElementsAre(1));
}

TEST(Draws, DependOnlyOnTheSeedAndTheNumber) {
  auto first = launchesOf(kBoundAndDivisor), second = launchesOf(kBoundAndDivisor),
       reseeded = launchesOf(kBoundAndDivisor, {.seed = 77});
  (void)second->launch(Source::Search, 3);
  EXPECT_EQ(first->launch(Source::Search, 9), second->launch(Source::Search, 9));
  EXPECT_NE(first->launch(Source::Search, 9), reseeded->launch(Source::Search, 9));
}

TEST(Draws, SatisfyTheAssumptions) {
  auto launches = launchesOf(kBoundAndDivisor, {.assumptions = {"p.a % 8 == 0", "p.b < p.a"}});
  for (uint32_t number = 0; number < 20; ++number) {
    auto [a, b] = parametersOf(launches->plan(*launches->launch(Source::Search, number)));
    EXPECT_EQ(a % 8, 0U);
    EXPECT_LT(b, a);
  }
}

TEST(Draws, SweepABoundThroughTheMultiplesOfATile) {
  auto launches = launchesOf("if (i + 100 < p.a) target[i] = 1;");
  std::set<uint64_t> bounds;
  for (uint32_t step = 0; std::optional<Launch> launch = launches->sweep(step, 0); ++step)
    bounds.insert(launch->values.front());
  EXPECT_THAT(bounds, testing::IsSupersetOf({200U, 300U, 1600U}));
}

TEST(Shrinking, LowersOneNumberAtATimeAndNoDivisorToZero) {
  auto launches = launchesOf(kBoundAndDivisor);
  Launch launch = *launches->launch(Source::Search, 0);
  launch.arguments[0] = 4;
  launch.values = {8, 2};
  std::vector<std::array<uint64_t, 3>> smaller;
  for (const Launch &each : launches->smallerThan(launch))
    smaller.push_back({each.arguments[0], each.values[0], each.values[1]});
  // Workgroups, the bound and the divisor.
  EXPECT_EQ(smaller, (decltype(smaller){{1, 8, 2},
                                        {2, 8, 2},
                                        {3, 8, 2},
                                        {4, 0, 2},
                                        {4, 1, 2},
                                        {4, 4, 2},
                                        {4, 6, 2},
                                        {4, 7, 2},
                                        {4, 8, 1}}));
}

TEST(TightBuffers, SpareAnArrayWhoseLengthTheShaderReads) {
  auto launches = launchesOf("if (i < source.length()) target[i] = source[i];");
  Launch usual = *launches->launch(Source::Fill, 0);
  plan::Plan before = launches->plan(usual),
             after = launches->plan(*launches->withTightBuffers(usual));
  uint32_t target = resourceAt(before, 0), source = resourceAt(before, 1);
  EXPECT_GT(before.resources[target].data.size(), 16U);
  EXPECT_EQ(after.resources[target].data.size(), 16U);
  EXPECT_EQ(after.resources[source].data.size(), before.resources[source].data.size());
}

TEST(TightBuffers, GrowOnlyForTheOriginal) {
  auto launches = launchesOf("target[i] = 1;");
  Launch tight = *launches->withTightBuffers(*launches->launch(Source::Fill, 0));
  uint32_t target = resourceAt(launches->plan(tight), 0);
  EXPECT_FALSE(launches->grow(tight, target, 38, /*version=*/1, 0));
  EXPECT_TRUE(launches->grow(tight, target, 38, /*version=*/0, 0));
  EXPECT_EQ(launches->plan(tight).resources[target].data.size(), 48U);
}

TEST(TightBuffers, HoldTheProductOfTheSizes) {
  auto launches = launchesOf(kBoundAndDivisor);
  Launch launch = *launches->launch(Source::Search, 0);
  launch.values = {8, 3};
  plan::Plan plan = launches->plan(*launches->withTightBuffers(launch));
  EXPECT_EQ(plan.resources[resourceAt(plan, 0)].data.size(), 8 * 3 * 4U);
  launch.values = {0, 3};
  EXPECT_FALSE(launches->withTightBuffers(launch));
}

TEST(Options, RepeatAShrunkLaunch) {
  auto launches = launchesOf(kBoundAndDivisor, {.seed = 5});
  Launch launch = *launches->launch(Source::Search, 6);
  launch.arguments[0] = 2;
  launch.values = {7, 3};
  EXPECT_THAT(launches->options(launch),
              ElementsAre("--seed", "5", "--fill", "search 7", "--dispatch", "2x1x1", "--set",
                          "p.a=7", "--set", "p.b=3"));

  run::Inputs inputs{.seed = 5};
  inputs.fill = "search 7";
  inputs.dispatch = {2, 1, 1};
  inputs.members = {{"p.a", "7"}, {"p.b", "3"}};
  auto repeated = launchesOf(kBoundAndDivisor, inputs);
  plan::Plan expected = launches->plan(launch), actual = repeated->plan(*repeated->chosenLaunch());
  EXPECT_THAT(parametersOf(actual), ElementsAre(7, 3));
  EXPECT_EQ(actual.steps.front().arguments, expected.steps.front().arguments);
  for (size_t index = 0; index < expected.resources.size(); ++index)
    EXPECT_EQ(actual.resources.at(index).data, expected.resources[index].data);
}

} // namespace
} // namespace spvrt::search
