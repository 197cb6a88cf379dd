#include "random/Graph.h"
#include "random/Program.h"
#include "spirv/cfg/Function.h"
#include "spirv/explain/Explain.h"
#include "spvrt/Spirv.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

namespace spvrt {
namespace {

using cfg::Index;
using cfg::kNone;

/// The assembly of a function's control flow alone, so that spirv-val has no phi or value to object
/// to.
std::string skeletonOf(const cfg::Function &function, const std::vector<Index> &order) {
  std::string text =
      "OpCapability Shader\nOpMemoryModel Logical GLSL450\n"
      "OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1\n"
      "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n"
      "%int = OpTypeInt 32 1\n%c = OpUndef %bool\n%s = OpUndef %int\n"
      "%main = OpFunction %void None %fn\n";
  auto label = [](Index block) { return " %b" + std::to_string(block); };
  for (Index index : order) {
    const cfg::Block &block = function.blocks[index];
    text += label(index) + " = OpLabel\n";
    if (block.isLoopHeader())
      text += "OpLoopMerge" + label(block.merge) + label(block.continueTarget) + " None\n";
    else if (block.isSelectionHeader())
      text += "OpSelectionMerge" + label(block.merge) + " None\n";
    bool isSwitch = block.terminator->opcode() == spv::Op::OpSwitch;
    constexpr const char *kTerminators[] = {"OpReturn", "OpBranch", "OpBranchConditional %c"};
    text += isSwitch ? "OpSwitch %s" : kTerminators[block.successors.size()];
    for (size_t i = 0; i < block.successors.size(); ++i)
      text += (isSwitch && i > 0 ? " " + std::to_string(i) : "") + label(block.successors[i]);
    text += "\n";
  }
  return text + "OpFunctionEnd\n";
}

/// A random program with one edge, merge block or continue target redirected.
std::string mutant(uint32_t seed, bool withDeadBlocks) {
  Words words = *assemble(random::randomProgram(seed), "random", {});
  binary::Module module = *binary::Module::parse(words);
  cfg::Function function;
  for (const binary::Instruction &instruction : module.instructions())
    if (instruction.opcode() == spv::Op::OpFunction)
      if (auto read = cfg::Function::read(module, instruction);
          read->blocks.size() > function.blocks.size())
        function = *read;

  std::vector<Index *> places;
  for (cfg::Block &block : function.blocks) {
    for (Index &successor : block.successors)
      places.push_back(&successor);
    for (Index *declared : {&block.merge, &block.continueTarget})
      if (*declared != kNone)
        places.push_back(declared);
  }
  if (places.empty())
    return {};
  random::Dice dice(seed);
  Index &place = *dice.pick(places);
  place = (place + 1 + dice.below(function.blocks.size() - 1)) % function.blocks.size();

  // In most, the blocks are put back in a legal order, so that that rule does not hide the others.
  std::vector<Index> order;
  if (!dice.oneIn(4))
    order = function.branchGraph().reversePostOrder();
  for (Index index = 0; index < function.blocks.size(); ++index)
    if (std::ranges::count(order, index) == 0)
      order.push_back(index);
  std::vector<Index> live = function.structuralGraph().reversePostOrder();
  if (!withDeadBlocks)
    std::erase_if(order, [&](Index index) { return std::ranges::count(live, index) == 0; });
  return skeletonOf(function, order);
}

bool contains(const std::string &text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

/// The rule on which spirv-val is known to depart from the specification; see docs/control-flow.md.
std::string knownDeparture(uint32_t seed, const std::optional<Violation> &theirs,
                           const std::vector<std::string> &ours) {
  if (theirs)
    return contains(theirs->message, "Back-edges") &&
                   validate(*assemble(mutant(seed, false), "", {}), {})
               ? "a cycle of dead blocks"
               : "";
  auto allSay = [&](std::string_view part) {
    return std::ranges::all_of(ours, [&](const std::string &each) { return contains(each, part); });
  };
  if (allSay("but no OpSelectionMerge"))
    return "a missing merge";
  if (allSay("falls through"))
    return "a fallthrough that no branch reaches";
  return allSay("OpLoopMerge: ") && allSay("entry block") ? "the entry block as a continue target"
                                                          : "";
}

TEST(Explain, AcceptsValidPrograms) {
  for (uint32_t seed = 0; seed < 300; ++seed) {
    Words words = *assemble(random::randomProgram(seed), "random", {});
    EXPECT_EQ(explainControlFlow(words, {})->violations, std::vector<std::string>()) << seed;
  }
}

TEST(Explain, AgreesWithTheValidatorOnMutants) {
  const char *wanted = std::getenv("SPVRT_MUTANTS");
  std::map<std::string, int> counts;
  for (int seed = 0, left = wanted ? std::stoi(wanted) : 1000; left > 0; ++seed) {
    std::string text = mutant(seed, true);
    if (text.empty())
      continue;
    --left;
    Words words = *assemble(text, "mutant", {});
    std::optional<Violation> theirs = findViolation(words, {});
    std::vector<std::string> ours = explainControlFlow(words, {"mutant", text})->violations;
    if (ours.empty() == !theirs) {
      ++counts[theirs ? "both reject" : "both accept"];
    } else if (std::string known = knownDeparture(seed, theirs, ours); !known.empty()) {
      ++counts[known];
    } else {
      std::string who = theirs ? theirs->message : ours.front();
      ADD_FAILURE() << "seed " << seed << ": " << who << "\n" << text;
    }
  }
  for (const auto &[what, count] : counts) {
    std::cout << count << " " << what << "\n";
    EXPECT_TRUE(what.starts_with("both") || count * 100 < counts["both reject"]) << what;
  }
  EXPECT_GT(counts["both accept"], 0);
  EXPECT_GT(counts["both reject"], 0);
}

} // namespace
} // namespace spvrt
