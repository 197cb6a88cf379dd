#include "spirv/repair/Values.h"

#include <algorithm>

namespace spvrt::repair {
namespace {

using binary::Instruction;
using binary::Trait;
using spv::Op;

/// The operand of a phi for a parent block, or 0.
Id operandFor(const Instruction &phi, const cfg::Block &parent) {
  for (size_t index = 0; index + 1 < phi.operands.size(); index += 2)
    if (phi.operand(index + 1) == parent.label->result)
      return phi.operand(index);
  return 0;
}

bool isAmbiguous(const Instruction &phi) {
  std::unordered_map<Id, Id> values;
  for (size_t index = 0; index + 1 < phi.operands.size(); index += 2)
    if (values.try_emplace(phi.operand(index + 1), phi.operand(index)).first->second !=
        phi.operand(index))
      return true;
  return false;
}

} // namespace

Values::Values(edit::Editor &editor, const binary::Module &module, const cfg::Function &function,
               const structurize::Graph &graph, std::vector<Code> &code)
    : editor(editor), module(module), function(function), graph(graph), code(code),
      dominatedBefore(cfg::dominators(function.branchGraph())),
      dominatedNow(cfg::dominators(graph.digraph(false))), parents(graph.size()) {
  for (Index block = 0; block < graph.size(); ++block)
    for (const structurize::Edge &edge : graph[block].edges)
      if (parents[edge.to].empty() || parents[edge.to].back() != block)
        parents[edge.to].push_back(block);
}

/// Phis would hide such a fault, by giving the value some meaning on the paths that lack it.
Result<> Values::checkInput() const {
  auto check = [&](const Instruction &user, Id id, Index block) -> Result<> {
    const Instruction &definition = *module.definition(id);
    if (Index home = function.blockOf(definition);
        home != kNone && definition.type != 0 && !dominatedBefore.contains(home, block))
      return module.errorAt(user, "it uses a value that is not defined on every path to it");
    return {};
  };
  for (Index index = 0; index < function.blocks.size(); ++index) {
    const cfg::Block &block = function.blocks[index];
    if (!dominatedBefore.has(index))
      continue;
    for (const Instruction &phi : block.body)
      if (phi.opcode() == Op::OpPhi && isAmbiguous(phi))
        return module.errorAt(phi, "it has different values for one of the branches to its block");
    for (const Instruction *each = block.label; each <= block.terminator; ++each)
      for (size_t i = 0; each->opcode() != Op::OpPhi && i < each->operands.size(); ++i)
        if (each->operands[i].isId())
          SPVRT_TRY(check(*each, each->operand(i), index));
    for (Index successor : std::set(block.successors.begin(), block.successors.end()))
      for (const Instruction &phi : function.blocks[successor].body) {
        if (phi.opcode() != Op::OpPhi)
          continue;
        if (operandFor(phi, block) == 0)
          return module.errorAt(phi, "it has no value for one of the branches to its block");
        SPVRT_TRY(check(phi, operandFor(phi, block), index));
      }
  }
  return {};
}

Id Values::typeOf(Variable variable) {
  if (variable.kind != Variable::Kind::Selector)
    return module.definition(variable.number)->type;
  return graph.selectors[variable.number] == 2 ? editor.boolType() : editor.uintType();
}

/// A variable pointer may be null, but not undefined.
Id Values::undefined(Id type) {
  const Inst &declaration = editor.definition(type);
  bool isVariablePointer =
      declaration.has(Trait::PointerType) &&
      spv::StorageClass(declaration.operands[0]) != spv::StorageClass::PhysicalStorageBuffer;
  return editor.declare(isVariablePointer ? Op::OpConstantNull : Op::OpUndef, type, {});
}

/// Logical pointers and images cannot pass through a phi. What makes them gives the same result
/// anywhere, except for a load from memory that can be written.
bool Values::isRemade(const Instruction &definition) const {
  const Instruction &type = *module.definition(definition.type);
  if (!type.has(Trait::PointerType) && !type.has(Trait::DescriptorType))
    return false;
  if (definition.opcode() == Op::OpLoad) {
    const Instruction *pointer = module.definition(module.definition(definition.operand(0))->type);
    return pointer && pointer->has(Trait::PointerType) &&
           spv::StorageClass(pointer->operand(0)) == spv::StorageClass::UniformConstant;
  }
  constexpr Op kMakers[] = {Op::OpCopyObject, Op::OpSampledImage, Op::OpImage,
                            Op::OpImageTexelPointer};
  return definition.has(Trait::AccessChain) ||
         std::ranges::count(kMakers, definition.opcode()) != 0;
}

void Values::read(Id &operand, Index block, std::list<Inst>::iterator before) {
  struct Use {
    Id *operand;
    std::list<Inst>::iterator before;
  };
  for (std::vector<Use> stack{{&operand, before}}; !stack.empty();) {
    Use use = stack.back();
    stack.pop_back();
    const Instruction &definition = *module.definition(*use.operand);
    Index home = function.blockOf(definition);
    if (home == kNone || definition.type == 0 || dominatedNow.contains(home, block))
      continue;
    if (!isRemade(definition)) {
      readAtStart({Variable::Kind::Value, definition.result}, block, *use.operand);
      continue;
    }
    auto copy = code[block].body.insert(use.before, edit::copyOf(definition));
    *use.operand = copy->result = editor.newId();
    editor.copyDecorations(definition.result, copy->result);
    for (uint16_t index : copy->ids)
      stack.push_back({&copy->operands[index], copy});
  }
}

/// Returns false if the variable passes through `from` and the edge unchanged.
bool Values::readOnEdge(Variable variable, Index from, Index to, Id &operand) {
  const structurize::Node &source = graph[from];
  const structurize::Edge &edge = *std::ranges::find(source.edges, to, &structurize::Edge::to);
  bool isLive = source.terminator == kNone;
  if (variable.kind == Variable::Kind::Selector) {
    for (auto [selector, value] : edge.selects)
      if (selector == variable.number) {
        Id type = typeOf(variable);
        operand =
            graph.selectors[selector] > 2
                ? editor.constant(value)
                : editor.declare(value == 0 ? Op::OpConstantTrue : Op::OpConstantFalse, type, {});
        return true;
      }
  } else if (Index home = function.blockOf(*module.definition(variable.number));
             variable.kind == Variable::Kind::Value) {
    if (dominatedNow.contains(home, from)) {
      operand = variable.number;
      return true;
    }
    isLive = isLive || dominatedBefore.contains(home, source.terminator);
  } else if (edge.phiBlock == home) {
    operand = operandFor(*module.definition(variable.number), function.blocks[edge.phiParent]);
    read(operand, from, code[from].body.end());
    return true;
  }
  // No invocation that comes this way goes on to a use.
  if (!isLive)
    operand = undefined(typeOf(variable));
  return !isLive;
}

void Values::readAtStart(Variable variable, Index block, Id &operand) {
  for (; parents[block].size() == 1; block = parents[block][0])
    if (readOnEdge(variable, parents[block][0], block, operand))
      return;
  if (parents[block].empty()) {
    operand = undefined(typeOf(variable));
    return;
  }
  auto [found, isNew] = phiIds.try_emplace({variable, block});
  if (isNew) {
    std::list<Inst> &phis = code[block].phis;
    found->second = editor.newId();
    addedPhis.push_back(
        {variable, block, phis.emplace(phis.end(), Op::OpPhi, typeOf(variable), found->second)});
  }
  operand = found->second;
  uses.push_back(&operand);
}

void Values::readSelector(Index block, Id &operand) {
  readAtStart({Variable::Kind::Selector, graph[block].selector}, block, operand);
}

void Values::fill(const Phi &phi) {
  Words &operands = phi.instruction->operands;
  operands.assign(2 * parents[phi.block].size(), 0);
  for (size_t index = 0; Index parent : parents[phi.block]) {
    if (!readOnEdge(phi.variable, parent, phi.block, operands[index]))
      readAtStart(phi.variable, parent, operands[index]);
    operands[index + 1] = code[parent].label;
    index += 2;
  }
}

void Values::removeTrivialPhis() {
  std::unordered_map<Id, Id> replacements;
  auto resolve = [&](Id id) {
    while (replacements.contains(id))
      id = replacements[id];
    return id;
  };
  for (size_t known = ~size_t{0}; std::exchange(known, replacements.size()) != replacements.size();)
    for (const Phi &phi : addedPhis) {
      const Inst &inst = *phi.instruction;
      std::set<Id> values;
      for (size_t index = 0; index < inst.operands.size(); index += 2)
        values.insert(resolve(inst.operands[index]));
      values.erase(inst.result);
      if (values.size() == 1)
        replacements.try_emplace(inst.result, *values.begin());
    }
  for (Id *use : uses)
    *use = resolve(*use);
  for (const Phi &phi : addedPhis)
    if (replacements.contains(phi.instruction->result))
      code[phi.block].phis.erase(phi.instruction);
    else if (phi.variable.kind != Variable::Kind::Selector &&
             editor.decoration(phi.variable.number, spv::Decoration::NonUniform))
      editor.decorate(phi.instruction->result, spv::Decoration::NonUniform);
}

Result<> Values::finish() {
  SPVRT_TRY(checkInput());
  for (Index block = 0; block < graph.size(); ++block) {
    std::list<Inst> &body = code[block].body;
    for (auto it = body.begin(); it != body.end(); ++it) {
      if (it->origin == 0)
        continue;
      if (it->opcode == Op::OpPhi)
        fill({{Variable::Kind::PhiOperand, it->result}, block, it});
      else
        for (uint16_t index : it->ids)
          read(it->operands[index], block, it);
    }
    for (Inst &terminator : code[block].terminator)
      for (uint16_t index : terminator.ids)
        read(terminator.operands[index], block, body.end());
  }
  // Filling one may add more.
  for (size_t next = 0; next < addedPhis.size();)
    fill(addedPhis[next++]);
  removeTrivialPhis();
  return {};
}

} // namespace spvrt::repair
