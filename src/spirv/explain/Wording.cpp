#include "spirv/explain/Wording.h"

#include <algorithm>
#include <utility>

namespace spvrt::explain {
namespace {

using binary::Instruction;
using spv::Op;
using Kind = Construct::Kind;

struct Text {
  /// `{f}`, `{t}` and `{o}` are the violation's blocks; `{F}` and `{T}` the constructs of the first
  /// two.
  std::string_view finding;
  std::string_view rule;
};

Text textOf(Rule rule) {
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
  case Rule::IllegalExit:
    return {"the edge {f} -> {t} leaves {F} for a block of {T}",
            "a construct may only be left to its own merge block, by a break or a continue of the "
            "innermost loop, or by a break of the innermost switch"};
  case Rule::IllegalEntry:
    return {"the edge {f} -> {t} enters {T} from {F}",
            "a construct may only be entered at its header"};
  case Rule::StrayEdgeToMerge:
    return {"the edge {f} -> {t} reaches a merge block from outside its construct",
            "a header must dominate its merge block"};
  case Rule::BackEdgeToNonHeader:
    return {"the edge {f} -> {t} goes back to a block that has no OpLoopMerge",
            "a back edge must lead to a loop header"};
  case Rule::StrayBackEdge:
    return {"the edge {f} -> {t} goes back to a loop header from {F}",
            "the back edge must come from the loop's continue construct, outside any construct "
            "nested in it"};
  case Rule::NoBackEdge:
    return {"no edge from its continue construct goes back to the loop header {f}",
            "a loop must have exactly one back edge"};
  case Rule::SecondBackEdge:
    return {"the edge {f} -> {t} is a second back edge, beside the one from {o}",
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

Names::Names(const binary::Module &module, const Origin &origin)
    : module(module), origin(origin), assembly(indexAssembly(origin.assembly)) {
  for (const Instruction &instruction : module.instructions())
    if (instruction.opcode() == Op::OpName)
      debugNames.emplace(instruction.operand(0), instruction.string(1));
}

std::string Names::id(binary::Id id) const {
  if (id - 1 < assembly.ids.size())
    return std::string(assembly.ids[id - 1]);
  std::string text = "%" + std::to_string(id);
  if (auto found = debugNames.find(id); found != debugNames.end() && !found->second.empty()) {
    std::string name(found->second.substr(0, found->second.find('(')));
    std::ranges::replace_if(name, [](unsigned char c) { return c >= 0x7F || c < ' '; }, '?');
    text += "[" + name + "]";
  }
  return text;
}

std::string Names::sourceOf(const cfg::Block &block) const {
  constexpr uint32_t kDebugLine = 103;
  auto textOfString = [&](binary::Id id) {
    const Instruction &string = *module.definition(id);
    return string.opcode() == Op::OpString ? std::string(string.string(0)) : "?";
  };
  for (auto it = block.body.rbegin(); it != block.body.rend() && it->opcode() != Op::OpNoLine;
       ++it) {
    if (it->opcode() == Op::OpLine)
      return textOfString(it->operand(0)) + ":" + std::to_string(it->operand(1));
    if (!it->extended || it->extended->name != "DebugLine" || it->operand(1) != kDebugLine)
      continue;
    const Instruction &source = *module.definition(it->operand(2));
    const Instruction &line = *module.definition(it->operand(3));
    if (source.isExtInst() && source.operands.size() > 2 && source.operands[2].isId() &&
        line.opcode() == Op::OpConstant)
      return textOfString(source.operand(2)) + ":" + std::to_string(line.operand(0));
  }
  return {};
}

std::string Names::placeOf(const cfg::Block &block, const Instruction &instruction) const {
  if (size_t index = &instruction - module.instructions().data(); index < assembly.lines.size())
    return origin.name + ":" + std::to_string(assembly.lines[index]);
  std::string source = sourceOf(block);
  return source.empty() ? origin.name : source;
}

std::string Subject::construct(Index index) const {
  constexpr std::string_view kKinds[] = {"function", "selection", "switch",
                                         "case",     "loop",      "continue construct"};
  const Construct &each = nest.constructs[index];
  return std::string(kKinds[static_cast<size_t>(each.kind)]) + " " +
         (index == 0 ? name() : block(each.entry));
}

std::string Subject::describe(const Violation &violation) const {
  auto [rule, from, to, other] = violation;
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
  if (!isAboutExit(rule))
    return text;

  text += "\n  legal exits:";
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
