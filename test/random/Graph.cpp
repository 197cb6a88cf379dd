#include "random/Graph.h"

#include <algorithm>

namespace spvrt::random {
namespace {

using End = Block::End;

/// Where control may go from the code that is being made.
struct Scope {
  int depth = 0;
  /// The merge block of the innermost construct, if that is a selection or a switch.
  int selectionMerge = kNoBlock;
  int switchMerge = kNoBlock;
  int loopMerge = kNoBlock;
  int loopContinue = kNoBlock;
  /// Nothing leaves a continue construct but its last block.
  bool mayReturn = true;

  std::vector<int> exits() const {
    std::vector<int> all{selectionMerge, switchMerge, loopMerge, loopContinue};
    std::erase(all, kNoBlock);
    return all;
  }
};

class GraphMaker {
public:
  explicit GraphMaker(Dice &dice) : dice(dice), budget(2 + dice.below(14)) {}

  std::vector<Block> make() && {
    int open = add();
    while (budget > 0)
      open = statement(open, {});
    return std::move(blocks);
  }

private:
  int add() {
    blocks.emplace_back();
    return static_cast<int>(blocks.size()) - 1;
  }

  void branch(int from, std::vector<int> targets) {
    blocks[from].end = targets.size() == 1 ? End::Branch : End::Conditional;
    blocks[from].targets = std::move(targets);
  }

  void choose(int from, int one, int other) {
    branch(from, dice.oneIn(2) ? std::vector{one, other} : std::vector{other, one});
  }

  /// Continues `open` with a few statements, and returns the block in which they end.
  int statements(int open, Scope scope) {
    ++scope.depth;
    for (uint32_t left = scope.depth > 5 ? 0 : dice.below(3); left > 0 && budget > 0; --left)
      open = statement(open, scope);
    return open;
  }

  /// Statements that then go on to `next`, or leave early.
  void body(int open, int next, const Scope &scope) {
    open = statements(open, scope);
    std::vector<int> exits = scope.exits();
    if (scope.mayReturn && dice.oneIn(7))
      return;
    if (!exits.empty() && dice.oneIn(3))
      next = dice.pick(exits);
    if (!exits.empty() && dice.oneIn(6))
      choose(open, next, dice.pick(exits));
    else
      branch(open, {next});
  }

  int statement(int open, const Scope &scope) {
    --budget;
    switch (dice.below(10)) {
    case 0: {
      int next = add();
      branch(open, std::vector(1 + dice.below(2), next));
      return next;
    }
    case 1:
      if (std::vector<int> exits = scope.exits(); !exits.empty()) {
        int next = add();
        choose(open, next, dice.pick(exits));
        return next;
      }
      [[fallthrough]];
    case 2:
    case 3:
    case 4:
      return loop(open, scope);
    case 5:
    case 6:
      return cases(open, scope);
    default:
      return selection(open, scope);
    }
  }

  int selection(int header, Scope scope) {
    int merge = add();
    blocks[header].merge = scope.selectionMerge = merge;
    auto arm = [&] {
      if (dice.oneIn(4))
        return dice.pick(scope.exits());
      int start = add();
      body(start, merge, scope);
      return start;
    };
    int first = arm();
    choose(header, first, dice.oneIn(12) ? first : arm());
    return merge;
  }

  int cases(int header, Scope scope) {
    int merge = add();
    blocks[header].merge = scope.selectionMerge = scope.switchMerge = merge;
    std::vector<int> starts(dice.below(4)), targets;
    std::ranges::generate(starts, [&] { return add(); });
    bool chained = false;
    for (size_t i = 0; i < starts.size(); ++i) {
      // A case may fall through only to the next in the switch's list.
      bool falls = i + 1 < starts.size() && dice.oneIn(3);
      body(starts[i], falls ? starts[i + 1] : merge, scope);
      if (!chained && dice.oneIn(5))
        targets.push_back(merge);
      targets.insert(targets.end(), 1 + dice.oneIn(4), starts[i]);
      chained = falls;
    }
    if (targets.empty() || dice.oneIn(2))
      targets.insert(targets.begin(), merge);
    blocks[header].end = End::Switch;
    blocks[header].targets = targets;
    return merge;
  }

  int loop(int open, const Scope &outer) {
    // Any block but the entry can be a loop header as well as a merge block, a case or an arm.
    int header = open;
    if (open == 0 || dice.oneIn(2))
      branch(open, {header = add()});
    int merge = add();
    blocks[header].merge = merge;
    auto guard = [&](int from, int next) {
      branch(from, {next, merge});
      blocks[from].burnsFuel = true;
    };

    if (dice.oneIn(6)) { // The loop is a single block.
      blocks[header].continueTarget = header;
      guard(header, header);
      return merge;
    }

    int target = add();
    blocks[header].continueTarget = target;
    Scope scope{outer.depth, kNoBlock, kNoBlock, merge, target, outer.mayReturn};
    int start = dice.oneIn(8) ? target : add();
    enum { InHeader, InLatch, ByReturn };
    uint32_t test = dice.below(outer.mayReturn && start != target ? 3 : 2);
    if (test == InHeader)
      guard(header, start);
    else
      branch(header, {start});
    if (test == ByReturn) {
      int rest = add(), leave = add();
      branch(start, {rest, leave});
      blocks[start].merge = rest;
      blocks[start].burnsFuel = true;
      start = rest;
    }
    if (start != target)
      body(start, target, scope);

    Scope tail{.depth = outer.depth + 1, .mayReturn = false};
    int latch = dice.oneIn(2) ? target : statements(target, tail);
    if (test == InLatch)
      guard(latch, header);
    else if (dice.oneIn(4))
      choose(latch, header, merge);
    else
      branch(latch, {header});
    return merge;
  }

  Dice &dice;
  int budget;
  std::vector<Block> blocks;
};

} // namespace

std::vector<Block> randomGraph(Dice &dice) { return GraphMaker(dice).make(); }

} // namespace spvrt::random
