#include "spirv/repair/Repair.h"

#include "spirv/explain/Wording.h"
#include "spirv/repair/Rewrite.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt {
namespace {

using binary::Id;
using binary::Instruction;
using cfg::Index;
using cfg::kNone;
using spv::Op;
using structurize::Change;
using structurize::Graph;

class Repairer {
public:
  Repairer(const binary::Module &module, const Origin &origin)
      : module(module), origin(origin), names(module, origin), editor(module) {
    findConvergentFunctions();
  }

  Result<Repaired> run() && {
    for (const Instruction &instruction : module.instructions())
      if (instruction.opcode() == Op::OpFunction && needsRepair(instruction))
        if (Result<> done = repair(instruction); !done)
          return Error{done.error().kind,
                       formatted("{}: error: the function {} cannot be repaired: {}", origin.name,
                                 names.id(instruction.result), done.error().message)};
    result.words = result.changes.empty()
                       ? Words(module.allWords().begin(), module.allWords().end())
                       : editor.words();
    return std::move(result);
  }

private:
  /// Whether its effect depends on which invocations execute it together.
  bool isConvergent(const Instruction &instruction) const {
    return instruction.has(binary::Trait::Convergent) ||
           instruction.opcode() == Op::OpControlBarrier ||
           (instruction.opcode() == Op::OpFunctionCall &&
            convergentFunctions.contains(instruction.operand(0)));
  }

  void findConvergentFunctions() {
    std::multimap<Id, Id> callers;
    std::vector<Id> stack;
    Id function = 0;
    for (const Instruction &instruction : module.instructions()) {
      if (instruction.opcode() == Op::OpFunction)
        function = instruction.result;
      else if (instruction.opcode() == Op::OpFunctionCall)
        callers.emplace(instruction.operand(0), function);
      else if (function != 0 && isConvergent(instruction))
        stack.push_back(function);
    }
    while (!stack.empty()) {
      auto [first, last] = callers.equal_range(stack.back());
      bool isNew = convergentFunctions.insert(stack.back()).second;
      stack.pop_back();
      for (; isNew && first != last; ++first)
        stack.push_back(first->second);
    }
  }

  bool needsRepair(const Instruction &begin) const {
    Result<cfg::Function> function = cfg::Function::read(module, begin);
    return !function ||
           (!function->blocks.empty() &&
            !explain::findViolations(*function, explain::Nest(*function), true).empty());
  }

  /// A change to a block that was added is part of the change that added it.
  static Index inputBlockOf(const Graph &graph, const Change &change) {
    const structurize::Node &node = graph[change.at];
    return !graph.isAdded(change.at) ? change.at : std::min(node.terminator, node.body);
  }

  void warn(const cfg::Function &function, const Graph &graph, const Change &change, Index cause) {
    for (Index node : change.reconverging) {
      Index index = graph[node].body;
      if (index == kNone)
        continue;
      const cfg::Block &block = function.blocks[index];
      auto found = std::ranges::find_if(
          block.body, [&](const Instruction &each) { return isConvergent(each); });
      if (found == block.body.end() || !warned.insert(&*found).second)
        continue;
      std::string what = found->opcode() == Op::OpFunctionCall
                             ? "the call of " + names.id(found->operand(0))
                             : (found->extended ? "" : "Op") + std::string(found->meaning().name);
      result.warnings.push_back(formatted(
          "{}: warning: the repair{} may change which invocations meet at {} in {}",
          names.placeOf(block, *found), cause == kNone ? "" : " of " + names.block(function, cause),
          what, names.block(function, index)));
    }
  }

  Result<> repair(const Instruction &begin) {
    Result<cfg::Function> function =
        cfg::Function::read(module, begin, cfg::Function::Leniency::ForRepair);
    if (!function)
      return function.error();
    auto [graph, changes] = structurize::structurize(*function);
    SPVRT_TRY(repair::rewrite(editor, module, *function, graph));

    std::ranges::sort(changes, {}, [&](const Change &each) {
      return std::tuple(inputBlockOf(graph, each), each.kind, each.at, each.block);
    });
    size_t count = result.changes.size();
    auto say = [&](Index index, const std::string &text) {
      const cfg::Block &block = function->blocks[index];
      result.changes.push_back(names.placeOf(block, *block.terminator) + ": repair: " + text);
    };
    for (const Change &change : changes) {
      Index index = inputBlockOf(graph, change);
      if (index != kNone)
        say(index, explain::describe(names, *function, graph, change));
      warn(*function, graph, change, index);
    }
    if (result.changes.size() == count)
      say(0,
          formatted("put the blocks of {} after those that dominate them", names.id(begin.result)));
    return {};
  }

  const binary::Module &module;
  const Origin &origin;
  explain::Names names;
  edit::Editor editor;
  std::set<Id> convergentFunctions;
  std::set<const Instruction *> warned;
  Repaired result;
};

} // namespace

Result<Repaired> repairControlFlow(WordSpan words, const Origin &origin) {
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    return Error{module.error().kind, origin.name + ": error: " + module.error().message};
  return Repairer(*module, origin).run();
}

} // namespace spvrt
