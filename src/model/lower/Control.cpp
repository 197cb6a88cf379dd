// Blocks, phis and calls.

#include "model/lower/Control.h"

#include <algorithm>

namespace spvrt::scalar {
namespace {

using enum spv::Op;

constexpr uint32_t kMaxCallDepth = 256;

template <typename T>
T unwrap(Result<T> result) {
  if (!result)
    throw model::Unsupported(result.error().message);
  return std::move(*result);
}

} // namespace

const Lowering::Body &Lowering::bodyOf(Id function) {
  if (auto found = bodies.find(function); found != bodies.end())
    return *found->second;
  if (++depth > kMaxCallDepth)
    throw model::Unsupported("its calls are recursive, or nested more than 256 deep");
  auto body =
      std::make_unique<Body>(unwrap(cfg::Function::read(module.module(), module[function])));
  const std::vector<cfg::Block> &blocks = body->function.blocks;
  if (blocks.empty())
    throw model::Unsupported("it calls a function that another module defines");

  body->places.assign(blocks.size(), kNone);
  body->loopEnds.assign(blocks.size(), kNone);
  body->selectors.resize(blocks.size());
  cfg::ConstructTree tree = unwrap(cfg::ConstructTree::build(module.module(), body->function));
  std::vector<bool> isReached(blocks.size());
  isReached[0] = true;
  std::vector<uint32_t> loops;
  auto closeLoops = [&](uint32_t construct) {
    for (; !loops.empty() && !tree.nesting.contains(tree.headed[loops.back()], construct);
         loops.pop_back())
      body->loopEnds[loops.back()] = body->order.size();
  };
  for (uint32_t index : body->function.structuralGraph().reversePostOrder()) {
    if (!isReached[index])
      continue;
    closeLoops(tree.enclosing[index]);
    body->places[index] = body->order.size();
    body->order.push_back(index);
    if (uint32_t header = tree.constructs[tree.enclosing[index]].header; header != cfg::kNone) {
      const Instruction &branch = *blocks[header].terminator;
      body->selectors[index] = branch.opcode() == OpSwitch && branch.operands.size() > 2
                                   ? branch.operand(0)
                                   : body->selectors[header];
    }
    if (blocks[index].isLoopHeader())
      loops.push_back(index);
    for (uint32_t next : blocks[index].successors) {
      if (body->places[next] != kNone && (loops.empty() || loops.back() != next))
        throw model::Unsupported("it has a loop that is not structured");
      isReached[next] = true;
    }
    for (const Instruction &instruction : blocks[index].body) {
      body->inlinedSize += 1;
      if (instruction.opcode() == OpFunctionCall)
        body->inlinedSize += bodyOf(instruction.operand(0)).inlinedSize;
      for (size_t at = 0; instruction.opcode() == OpPhi && at < instruction.operands.size();
           at += 2)
        body->moves[{instruction.operand(at + 1), blocks[index].label->result}].emplace_back(
            instruction.result, instruction.operand(at));
    }
    body->inlinedSize = std::min<size_t>(body->inlinedSize + 1, UINT32_MAX);
  }
  closeLoops(0);
  // A block that only a later one leads to would be lost.
  for (uint32_t index = 0; index < blocks.size(); ++index)
    if (isReached[index] && body->places[index] == kNone)
      throw model::Unsupported("it has a loop that is not structured");
  --depth;
  return *(bodies[function] = std::move(body));
}

void Lowering::openBlock() {
  auto end = static_cast<uint32_t>(program.schedule.size());
  program.blocks.push_back({.first = end, .last = end});
}

uint32_t Lowering::addCells(Id type) {
  auto first = static_cast<uint32_t>(program.cells.size());
  const std::vector<Width> &shape = shapeOf(type);
  spend(shape.size());
  program.cells.insert(program.cells.end(), shape.begin(), shape.end());
  return first;
}

Values Lowering::takePhis(uint32_t first, Id type) {
  Values scalars;
  for (Width width : shapeOf(type))
    scalars.push_back(emit({.op = Op::Phi, .width = width, .index = first++}));
  return scalars;
}

Values Lowering::inlineCall(Id function) {
  const Body &body = bodyOf(function);
  if (++depth > kMaxCallDepth)
    throw model::Unsupported("its calls are recursive, or nested more than 256 deep");
  const Instruction *caller = current;
  Id type = module[function].type;
  Frame own, *outer = std::exchange(frame, &own);
  Values result;
  const Instruction &last = *body.function.blocks[0].terminator;

  if (last.opcode() == OpReturn || last.opcode() == OpReturnValue) {
    lowerBlock(body, 0);
    if (last.opcode() == OpReturnValue)
      result = valuesOf(last.operand(0));
    current = caller;
  } else {
    own.result = addCells(type);
    std::vector<uint32_t> starts(body.places.size()), ends;
    auto closeLoops = [&](uint32_t place) {
      for (; !ends.empty() && ends.back() == place; ends.pop_back(), openLoops.pop_back())
        program.blocks[openLoops.back()].loopEnd = program.blocks.size();
    };
    for (uint32_t index : body.order) {
      closeLoops(body.places[index]);
      if (index != 0) // Nothing branches to the first, so it goes on in the caller's block.
        openBlock();
      starts[index] = program.blocks.size() - 1;
      if (body.loopEnds[index] != kNone) {
        ends.push_back(body.loopEnds[index]);
        openLoops.push_back(starts[index]);
      }
      size_t outerSelectors = selectors.size();
      if (body.selectors[index] != 0)
        selectors.push_back(valueOf(body.selectors[index]));
      lowerBlock(body, index);
      lowerTerminator(body, index);
      selectors.resize(outerSelectors);
    }
    closeLoops(body.order.size());
    for (uint32_t block : own.branching)
      for (Edge &edge : program.blocks[block].edges)
        edge.target = starts[edge.target];
    for (uint32_t block : own.returning)
      program.blocks[block].edges[0].target = program.blocks.size();
    openBlock();
    current = caller;
    result = takePhis(own.result, type);
  }

  for (auto [first, count] : own.variables)
    emit({.op = Op::Forget, .index = first, .immediate = count});
  if (module.decoration(function, Decoration::RelaxedPrecision))
    relax(result);
  frame = outer;
  --depth;
  return result;
}

void Lowering::lowerBlock(const Body &body, uint32_t index) {
  auto note = [&](const Instruction &instruction, Values scalars) {
    for (Value &value : scalars)
      value = reach(value);
    program.notes.push_back(
        {uint32_t(program.blocks.size() - 1), &instruction, std::move(scalars)});
  };
  if (choices.findNoted)
    note(*body.function.blocks[index].label, {});
  for (const Instruction &instruction : body.function.blocks[index].body) {
    current = &instruction;
    program.blocks.back().instructions += !module.isRemark(instruction);
    if (Id noted = choices.findNoted ? choices.findNoted(module, instruction) : 0)
      note(instruction, valuesOf(noted));
    if (instruction.opcode() == OpPhi) {
      define(instruction, takePhis(frame->phis.at(instruction.result), instruction.type));
    } else if (instruction.has(Trait::Variable)) {
      auto first = static_cast<uint32_t>(program.cells.size());
      define(instruction.result, declare(instruction.result));
      if (const Pointer &pointer = *pointers[instruction.result]; pointer.memory != kNone)
        frame->variables.emplace_back(pointer.memory, 0);
      else if (program.cells.size() != first)
        frame->variables.emplace_back(first, program.cells.size() - first);
    } else if (instruction.opcode() == OpFunctionCall) {
      size_t argument = 1;
      for (const Instruction *parameter : bodyOf(instruction.operand(0)).function.parameters)
        copy(instruction.operand(argument++), parameter->result);
      define(instruction, inlineCall(instruction.operand(0)));
    } else {
      lowerInstruction(instruction);
    }
  }
}

void Lowering::lowerTerminator(const Body &body, uint32_t index) {
  const cfg::Block &source = body.function.blocks[index];
  const Instruction &terminator = *(current = source.terminator);
  spv::Op op = terminator.opcode();
  auto addMoves = [&](Edge &edge, uint32_t cell, Id id) {
    for (Value value : Values(valuesOf(id)))
      edge.moves.emplace_back(cell++, reach(value));
  };
  Block::End end = Block::End::Jump;
  Value condition = kNone;
  std::vector<Edge> edges;
  for (uint32_t next : source.successors) {
    Edge &edge = edges.emplace_back(Edge{.target = next});
    if (op == OpSwitch && edges.size() > 1)
      edge.literal =
          terminator.number(2 * edges.size() - 2) & maskOf(widthOf(valueOf(terminator.operand(0))));
    auto moves = body.moves.find({source.label->result, body.function.blocks[next].label->result});
    if (moves == body.moves.end())
      continue;
    for (auto [phi, id] : moves->second) {
      auto [cell, isNew] = frame->phis.try_emplace(phi);
      if (isNew)
        cell->second = addCells(module[phi].type);
      addMoves(edge, cell->second, id);
    }
  }

  if (op == OpBranchConditional || op == OpSwitch) {
    end = op == OpSwitch ? Block::End::Switch : Block::End::Branch;
    condition = reach(valueOf(terminator.operand(0)));
  } else if (op == OpReturn || op == OpReturnValue) {
    edges.emplace_back();
    if (op == OpReturnValue)
      addMoves(edges.back(), frame->result, terminator.operand(0));
  } else if (op == OpUnreachable) {
    end = Block::End::Unreachable;
  } else if (op != OpBranch) {
    lowerCall(terminator);
    end = terminator.has(Trait::EndsWithOutputs) ? Block::End::Return : Block::End::Discard;
  }
  if (!edges.empty())
    (source.successors.empty() ? frame->returning : frame->branching)
        .push_back(program.blocks.size() - 1);
  Block &block = program.blocks.back();
  block.end = end;
  block.condition = condition;
  block.terminator = module.numberOf(terminator);
  block.edges = std::move(edges);
}

} // namespace spvrt::scalar
