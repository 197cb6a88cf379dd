#include "spirv/explain/Wording.h"

#include <algorithm>
#include <utility>

namespace spvrt::explain {
namespace {

using binary::Instruction;
using Kind = Construct::Kind;

struct Text {
  /// `{f}`, `{t}` and `{o}` are the violation's blocks; `{F}` and `{T}` the constructs of the first
  /// two; `{b}` its further blocks, and `{n}` their number.
  std::string_view finding;
  std::string_view rule;
};

Text textOf(Rule rule) {
  constexpr std::string_view kBackEdgeRule = "a back edge must lead to a block with OpLoopMerge";
  switch (rule) {
  case Rule::BlockOrder:
    return {"{f} comes before {o}, which dominates it",
            "a block must come after the blocks that dominate it"};
  case Rule::TooDeep:
    return {"{f} heads a construct that lies within 1023 others",
            "control flow may nest at most 1023 deep, a universal limit of SPIR-V"};
  case Rule::SharedMerge:
    return {"{f} declares the merge block {t}, which {o} declares too",
            "a block can be the merge block of only one header"};
  case Rule::MergeIsHeader:
    return {"{f} declares itself its merge block",
            "a header must strictly dominate its merge block"};
  case Rule::MergeIsContinueTarget:
    return {"{f} declares {t} both its merge block and its continue target",
            "a loop's merge block and continue target must differ"};
  case Rule::MergeElsewhere:
    return {"{f} declares the merge block {t}, which belongs to {T}",
            "a header must dominate its merge block, and both must lie in the same constructs"};
  case Rule::ContinueTargetElsewhere:
    return {"{f} declares the continue target {t}, which belongs to {T}",
            "a continue target must be reachable only from inside its loop"};
  case Rule::MissingMerge:
    return {"{f} has a choice of ways, but no OpSelectionMerge",
            "every OpSwitch needs a merge, and so does a conditional branch unless one of its two "
            "targets is a merge block or a continue target"};
  case Rule::MissingLoopMerge:
    return {"{f} is the header of a loop, but has no OpLoopMerge", kBackEdgeRule};
  case Rule::SelectionMergeOnLoop:
    return {"{f} is the header of a loop, but has OpSelectionMerge in place of OpLoopMerge",
            kBackEdgeRule};
  case Rule::Irreducible:
    return {"the cycle of {b} is irreducible: it has two entries, {o} and {t}",
            "a loop is entered only at its header, so no OpLoopMerge can describe this cycle"};
  case Rule::JumpIntoLoop:
    return {"the edge {f} -> {t} jumps into the loop {o}, and so makes it irreducible",
            "a loop may only be entered at its header"};
  case Rule::BreakFromOuterLoop:
    return {"the edge {f} -> {t} breaks out of {n} loops, {b}",
            "a break may leave only the innermost loop"};
  case Rule::ContinueOfOuterLoop:
    return {"the edge {f} -> {t} continues the loop {o} from inside {b}",
            "only the innermost loop may be continued"};
  case Rule::IllegalExit:
    return {"the edge {f} -> {t} leaves {F} for a block of {T}",
            "a construct may only be left to its own merge block, by a break or a continue of the "
            "innermost loop, or by a break of the innermost switch"};
  case Rule::IllegalEntry:
    return {"the edge {f} -> {t} jumps into {T} from {F}",
            "a construct may only be entered at its header"};
  case Rule::StrayEdgeToMerge:
    return {"the edge {f} -> {t} reaches a merge block from outside its construct",
            "a header must dominate its merge block"};
  case Rule::BackEdgeToNonHeader:
    return {"the edge {f} -> {t} goes back to a block that has no OpLoopMerge", kBackEdgeRule};
  case Rule::StrayBackEdge:
    return {"the edge {f} -> {t} goes back to a loop header from {F}",
            "the back edge must come from the loop's continue construct, outside any construct "
            "nested in it"};
  case Rule::NoBackEdge:
    return {"no edge from its continue construct goes back to the loop header {f}",
            "a loop must have exactly one back edge"};
  case Rule::SecondBackEdge:
    return {"the loop {t} has two back edges, from {f} and from {o}",
            "a loop must have exactly one back edge"};
  case Rule::ContinueEndsEarly:
    return {"{f} ends the continue construct of the loop {o} without the back edge",
            "every path from a continue target must come to the back-edge block, which alone may "
            "leave the loop"};
  case Rule::LongSingleBlockLoop:
    return {
        "the edge {f} -> {t} adds a block to a loop whose header is its continue target",
        "the back-edge block must post-dominate the continue target, so such a loop has one block"};
  case Rule::CaseOutsideSwitch:
    return {"the edge {f} -> {t} makes a case of a block that belongs to {T}",
            "a switch must dominate its cases, so a break or a continue needs a block of its own"};
  case Rule::SecondFallthroughFrom:
    return {"the edge {f} -> {t} falls through from {F}, which also falls through to {o}",
            "a case may fall through to only one other"};
  case Rule::SecondFallthroughTo:
    return {"the edge {f} -> {t} falls through to a case that {o} also falls through to",
            "only one case may fall through to another"};
  case Rule::FallthroughOrder:
    break;
  }
  return {"the edge {f} -> {t} falls through, but {t} does not follow {o} in the OpSwitch",
          "a case must come directly before the one that it falls through to"};
}

bool isAboutMergeInstruction(Rule rule) {
  return (rule >= Rule::SharedMerge && rule <= Rule::ContinueTargetElsewhere) ||
         rule == Rule::NoBackEdge || rule == Rule::TooDeep;
}

bool isAboutExit(Rule rule) { return rule >= Rule::IllegalExit && rule <= Rule::StrayBackEdge; }

} // namespace

std::string_view toString(EdgeKind kind) {
  constexpr std::string_view kNames[] = {"",     "merge",        "break",  "continue",
                                         "back", "fall through", "illegal"};
  return kNames[static_cast<size_t>(kind)];
}

std::string Subject::construct(Index index) const {
  constexpr std::string_view kKinds[] = {"function", "selection", "switch",
                                         "case",     "loop",      "continue construct"};
  const Construct &each = nest.constructs[index];
  return std::string(kKinds[static_cast<size_t>(each.kind)]) + " " +
         (index == 0 ? name() : block(each.entry));
}

std::string Subject::describe(const Violation &violation) const {
  const auto &[rule, from, to, other, further] = violation;
  const cfg::Block &at = function.blocks[from];
  const Instruction *instruction =
      isAboutMergeInstruction(rule) ? at.mergeInstruction : at.terminator;
  std::string place = names.placeOf(at, rule == Rule::BlockOrder ? *at.label : *instruction);
  auto [finding, ruleText] = textOf(rule);

  std::string text = place + ": error: ";
  for (size_t i = 0; i < finding.size(); ++i) {
    if (finding[i] != '{') {
      text += finding[i];
      continue;
    }
    char key = finding[i + 1];
    if (key == 'F' || key == 'T')
      text += "the " + construct(key == 'F' ? nest.source(from) : nest.home[to]);
    else if (key == 'b')
      text += names.blocks(function, further);
    else if (key == 'n')
      text += further.size() == 2 ? "two" : std::to_string(further.size());
    else
      text += block(key == 'f' ? from : (key == 't' ? to : other));
    i += 2;
  }
  text += "\n  rule: " + std::string(ruleText) + "\n  in: ";

  constexpr int kMostShown = 6;
  Index around = nest.isLive(from) ? nest.source(from) : 0;
  for (int shown = 0; around != 0 && shown < kMostShown; ++shown)
    text += construct(std::exchange(around, nest.constructs[around].parent)) + ", in ";
  text += (around != 0 ? "..., in " : "") + construct(0);
  if (std::string source = names.sourceOf(at); !source.empty() && source != place)
    text += "\n  source: " + source;
  if (isAboutExit(rule) && rule != Rule::IllegalEntry)
    text += "\n  legal exits:" + exitsOf(from);
  for (const structurize::Change *fix : diagnosis.fixesOf(violation))
    text += "\n  fix: " + explain::describe(names, function, diagnosis.structure->graph, *fix);
  return text;
}

std::string Subject::exitsOf(Index from) const {
  std::string text;
  for (auto [kind, target] : legalExits(function, nest, nest.source(from)))
    text += " " + block(target) + " (" + std::string(toString(kind)) + "),";
  if (nest.constructs[nest.source(from)].kind == Kind::Case)
    text += " the next case (fall through),";
  if (nest.constructs[nest.source(from)].continuing == kNone)
    return text + " a return";
  text.pop_back();
  return text;
}

std::vector<Index> Subject::preorder() const {
  std::vector<std::vector<Index>> children(nest.constructs.size());
  for (Index index = 1; index < children.size(); ++index)
    children[nest.constructs[index].parent].push_back(index);
  std::vector<Index> order;
  for (std::vector<Index> stack{0}; !stack.empty();) {
    std::vector<Index> &next = children[order.emplace_back(stack.back())];
    stack.pop_back();
    std::ranges::sort(next, std::greater{},
                      [&](Index index) { return nest.constructs[index].entry; });
    stack.insert(stack.end(), next.begin(), next.end());
  }
  return order;
}

std::vector<std::vector<Index>> Subject::members() const {
  std::vector<std::vector<Index>> result(nest.constructs.size());
  for (Index index = 0; index < function.blocks.size(); ++index)
    if (nest.isLive(index))
      result[nest.source(index)].push_back(index);
  return result;
}

std::string Subject::tree() const {
  constexpr size_t kDeepestIndent = 40; // Keeps the text linear in the depth.
  std::vector<std::vector<Index>> blocksOf = members();
  std::vector<size_t> depth(nest.constructs.size());
  std::string text;
  for (Index index : preorder()) {
    const Construct &each = nest.constructs[index];
    depth[index] = index == 0 ? 0 : depth[each.parent] + 1;
    text += std::string(2 * std::min(depth[index], kDeepestIndent), ' ');
    text += (depth[index] > kDeepestIndent ? "[" + std::to_string(depth[index]) + "] " : "") +
            construct(index);
    if (const cfg::Block &header = function.blocks[each.entry]; nest.headed[each.entry] == index) {
      text += ", merge " + block(header.merge);
      if (std::string source = names.sourceOf(header); !source.empty())
        text += ", at " + source;
    }
    text += ":";
    for (Index member : blocksOf[index])
      text += " " + block(member);
    text += "\n";
  }
  std::string dead;
  for (Index index = 0; index < function.blocks.size(); ++index)
    if (!nest.isLive(index))
      dead += " " + block(index);
  return dead.empty() ? text : text + "  dead:" + dead + "\n";
}

} // namespace spvrt::explain
