#include "random/Program.h"

#include "random/Graph.h"

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

namespace spvrt::random {
namespace {

constexpr std::string_view kPreamble = R"(; target-env: vulkan1.1
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %gid
OpExecutionMode %main LocalSize 64 1 1
%file = OpString "random.comp"
)";

constexpr std::string_view kDeclarations = R"(OpDecorate %gid BuiltIn LocalInvocationIndex
OpDecorate %words ArrayStride 4
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%words = OpTypeRuntimeArray %uint
%Data = OpTypeStruct %words
%fn = OpTypeFunction %void
%ptr_Data = OpTypePointer StorageBuffer %Data
%ptr_word = OpTypePointer StorageBuffer %uint
%ptr_input = OpTypePointer Input %uint
%ptr_local = OpTypePointer Function %uint
%gid = OpVariable %ptr_input Input
%data = OpVariable %ptr_Data StorageBuffer
%undef = OpUndef %uint
)";

constexpr std::string_view kEntry = R"(%fuel = OpVariable %ptr_local Function %u15
%local = OpVariable %ptr_local Function %u1
%index = OpLoad %uint %gid
%base = OpIMul %uint %index %u4
%slot = OpAccessChain %ptr_word %data %u0 %base
%x = OpLoad %uint %slot
)";

constexpr uint32_t kConstants = 16;

/// What instructions can use.
struct Values {
  std::vector<std::string> numbers, pointers;

  void add(const Values &more) {
    numbers.insert(numbers.end(), more.numbers.begin(), more.numbers.end());
    pointers.insert(pointers.end(), more.pointers.begin(), more.pointers.end());
  }
};

class ProgramMaker {
public:
  ProgramMaker(uint32_t seed, Damage damage)
      : dice(seed), damaging(~seed), damage(damage), blocks(randomGraph(dice)) {}

  std::string make() {
    hasLines = dice.oneIn(4);
    if (dice.oneIn(8))
      addDeadBlock();
    for (uint32_t left = 1 + damaging.below(4); damage == Damage::EdgesAdded && left > 0; --left)
      addEdge();
    for (uint32_t left = 1 + damaging.below(3); damage == Damage::MergesMoved && left > 0; --left)
      moveMerge();
    findDominators();
    std::vector<int> order = shuffledOrder();
    defined.resize(blocks.size());
    phis.resize(blocks.size());
    std::vector<std::string> bodies(blocks.size());
    Values earlier;
    for (int block : order) {
      bodies[block] = fill(block, earlier);
      earlier.add(defined[block]);
    }

    std::ostringstream code;
    for (int block : order) {
      code << line() << label(block) << " = OpLabel\n";
      if (dice.oneIn(20))
        names << "OpName " << label(block) << " \"block\"\n";
      for (const std::string &phi : phis[block]) {
        code << line() << phi << " = OpPhi %uint";
        for (int parent : parents[block])
          code << " " << phiOperand(parent, earlier) << " " << label(parent);
        code << "\n";
      }
      code << bodies[block];
    }

    std::ostringstream text;
    text << kPreamble << names.str() << kDeclarations;
    for (uint32_t i = 0; i < kConstants; ++i)
      text << "%u" << i << " = OpConstant %uint " << i << "\n";
    text << "%main = OpFunction %void None %fn\n" << code.str() << "OpFunctionEnd\n";
    return text.str();
  }

private:
  static std::string label(int block) { return "%b" + std::to_string(block); }
  std::string constant() { return "%u" + std::to_string(dice.below(kConstants)); }
  bool isReachable(int block) const { return !dominators[block].empty(); }

  std::string line() {
    if (!hasLines || !dice.oneIn(4))
      return "";
    return dice.oneIn(5) ? "OpNoLine\n" : "OpLine %file " + std::to_string(dice.below(9)) + " 1\n";
  }

  void addDeadBlock() {
    std::vector<int> merges;
    for (const Block &block : blocks)
      if (block.merge != kNoBlock && blocks[block.merge].continueTarget == kNoBlock)
        merges.push_back(block.merge);
    dead = static_cast<int>(blocks.size());
    blocks.push_back(merges.empty() ? Block() : Block{Block::End::Branch, {dice.pick(merges)}});
  }

  /// Any but the entry, whose variables would be declared again, and the dead block.
  int anyBlock() {
    return 1 + static_cast<int>(damaging.below(blocks.size() - 1 - (dead != kNoBlock)));
  }

  void addEdge() {
    Block &block = blocks[damaging.oneIn(10) ? 0 : anyBlock()];
    block.targets.insert(block.targets.begin() + damaging.below(block.targets.size() + 1),
                         anyBlock());
    block.burnsFuel = block.end == Block::End::Branch && damaging.oneIn(2);
    if (block.end != Block::End::Switch)
      block.end = block.targets.size() == 1   ? Block::End::Branch
                  : block.targets.size() == 2 ? Block::End::Conditional
                                              : Block::End::Switch;
  }

  void moveMerge() {
    std::vector<int *> places;
    for (Block &block : blocks)
      for (int *place : {&block.merge, &block.continueTarget})
        if (*place != kNoBlock)
          places.push_back(place);
    if (!places.empty())
      *damaging.pick(places) = anyBlock();
  }

  /// By the definition, so as to share nothing with the code under test.
  void findDominators() {
    parents.resize(blocks.size());
    dominators.resize(blocks.size());
    for (int block = 0; std::cmp_less(block, blocks.size()); ++block)
      for (int target : blocks[block].targets)
        parents[target].insert(block);
    dominators[0] = {0};
    for (bool changed = true; changed;) {
      changed = false;
      for (int block = 1; std::cmp_less(block, blocks.size()); ++block) {
        std::set<int> common;
        for (int parent : parents[block]) {
          if (common.empty())
            common = dominators[parent];
          else if (isReachable(parent))
            std::erase_if(common, [&](int each) { return !dominators[parent].contains(each); });
        }
        if (!common.empty())
          common.insert(block);
        changed |= std::exchange(dominators[block], common) != common;
      }
    }
  }

  /// Any order in which each block comes after its dominators.
  std::vector<int> shuffledOrder() {
    std::vector<int> order{0};
    std::set<int> placed{0};
    while (order.size() < blocks.size()) {
      int block = static_cast<int>(dice.below(blocks.size()));
      auto isPlaced = [&](int each) { return each == block || placed.contains(each); };
      if (std::ranges::all_of(dominators[block], isPlaced) && placed.insert(block).second)
        order.push_back(block);
    }
    return order;
  }

  /// An unreachable block may use anything that comes before it.
  Values visibleIn(int block, const Values &earlier) const {
    Values visible = isReachable(block) ? Values() : earlier;
    for (int dominator : dominators[block])
      visible.add(defined[dominator]);
    return visible;
  }

  std::string phiOperand(int parent, const Values &all) {
    if (!isReachable(parent) && dice.oneIn(2))
      return "%undef";
    if (dice.oneIn(4))
      return "%u" + std::to_string(dice.below(2));
    // Values that are defined late are the ones that have far to travel.
    std::vector<std::string> numbers = visibleIn(parent, all).numbers;
    return dice.oneIn(2) ? numbers.back() : dice.pick(numbers);
  }

  std::string fresh() {
    std::string id = "%v" + std::to_string(++count);
    if (dice.oneIn(20))
      names << "OpName " << id << " \"value\"\n";
    return id;
  }

  std::string fill(int index, const Values &earlier) {
    std::ostringstream code;
    auto emit = [&](const std::string &instruction) {
      std::string id = fresh();
      code << line() << id << " = " << instruction << "\n";
      return id;
    };
    Values &own = defined[index];
    if (index == 0) {
      code << kEntry;
      own = {{"%x", "%index"}, {"%slot", "%local"}};
    } else if (index != dead) {
      for (uint32_t left = dice.below(3); left > 0; --left)
        own.numbers.push_back(phis[index].emplace_back(fresh()));
    }
    Values visible = visibleIn(index, earlier);
    if (!isReachable(index))
      visible.add(own);
    auto number = [&] { return dice.pick(visible.numbers); };

    if (index != dead && !dice.oneIn(4)) {
      std::string pointer = dice.pick(visible.pointers);
      if (dice.oneIn(3)) {
        std::string at = emit("OpIAdd %uint %base %u" + std::to_string(dice.below(4)));
        pointer = own.pointers.emplace_back(emit("OpAccessChain %ptr_word %data %u0 " + at));
      }
      std::string old = emit("OpLoad %uint " + pointer);
      std::string mixed =
          emit("OpIAdd %uint " + emit("OpIMul %uint " + old + " %u13") + " " + constant());
      std::string result = emit("OpBitwiseXor %uint " + mixed + " " + number());
      code << line() << "OpStore " << pointer << " " << result << "\n";
      own.numbers.push_back(result);
      visible.numbers.insert(visible.numbers.end(), 3, result);
    }

    const Block &block = blocks[index];
    std::string selector;
    if (block.burnsFuel) {
      std::string left = emit("OpISub %uint " + emit("OpLoad %uint %fuel") + " %u1");
      code << "OpStore %fuel " << left << "\n";
      selector = emit("OpSGreaterThan %bool " + left + " %u0");
    } else if (block.end == Block::End::Conditional || block.end == Block::End::Switch) {
      selector = emit("OpUMod %uint " + number() + " %u7");
      if (block.end == Block::End::Conditional)
        selector =
            emit("OpULessThan %bool " + selector + " %u" + std::to_string(2 + dice.below(4)));
    }
    code << line() << terminator(index, selector);
    return code.str();
  }

  std::string terminator(int index, const std::string &selector) {
    const Block &block = blocks[index];
    std::ostringstream code;
    if (block.continueTarget != kNoBlock)
      code << "OpLoopMerge " << label(block.merge) << " " << label(block.continueTarget) << " "
           << dice.pick<std::string>(
                  {"None", "None", "DontUnroll", "DontUnroll|DependencyLength 1"})
           << "\n";
    else if (block.merge != kNoBlock)
      code << "OpSelectionMerge " << label(block.merge) << " "
           << dice.pick<std::string>({"None", "None", "DontFlatten"}) << "\n";
    if (damage == Damage::AllMergesRemoved ||
        (damage == Damage::SomeMergesRemoved && damaging.oneIn(3)))
      code.str("");

    switch (block.end) {
    case Block::End::Return:
      code << (isReachable(index) || dice.oneIn(2) ? "OpReturn" : "OpUnreachable");
      break;
    case Block::End::Branch:
      code << "OpBranch " << label(block.targets[0]);
      break;
    case Block::End::Conditional:
      code << "OpBranchConditional " << selector << " " << label(block.targets[0]) << " "
           << label(block.targets[1]) << (dice.oneIn(10) ? " 3 1" : "");
      break;
    case Block::End::Switch:
      code << "OpSwitch " << selector << " " << label(block.targets[0]);
      for (size_t i = 1; i < block.targets.size(); ++i)
        code << " " << i - 1 << " " << label(block.targets[i]);
      break;
    }
    return code.str() + "\n";
  }

  Dice dice, damaging;
  Damage damage;
  std::vector<Block> blocks;
  int dead = kNoBlock;
  bool hasLines = false;
  std::vector<std::set<int>> parents;
  /// Empty for an unreachable block.
  std::vector<std::set<int>> dominators;
  std::vector<Values> defined;
  std::vector<std::vector<std::string>> phis;
  std::ostringstream names;
  int count = 0;
};

} // namespace

std::string randomProgram(uint32_t seed, Damage damage) {
  return ProgramMaker(seed, damage).make();
}

} // namespace spvrt::random
