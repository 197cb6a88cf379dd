// Parameters that are pointers.

#include "glsl/prepare/Prepare.h"

#include <algorithm>

namespace spvrt::glsl {
namespace {

using spv::Op;
using Storage = spv::StorageClass;

/// A function, and its calls.
struct Callee {
  std::vector<Id> parameters;
  std::vector<Inst *> calls;
};

std::map<Id, Callee> findCallees(PreparedModule &editor) {
  std::map<Id, Callee> callees;
  Id function = 0;
  for (Inst &inst : editor.code)
    if (inst.opcode == Op::OpFunction)
      function = inst.result;
    else if (inst.opcode == Op::OpFunctionParameter)
      callees[function].parameters.push_back(inst.result);
    else if (inst.opcode == Op::OpFunctionCall)
      callees[inst.operands[0]].calls.push_back(&inst);
  return callees;
}

bool pointsTo(const PreparedModule &editor, Id value, Storage storage) {
  return editor.typeOf(value).opcode == Op::OpTypePointer && editor.storageOf(value) == storage;
}

bool isAliased(const PreparedModule &editor, Id parameter, Storage storage) {
  return pointsTo(editor, parameter, storage) &&
         editor.decoration(parameter, spv::Decoration::Aliased);
}

/// The variable for which each parameter stands, if it is global and a copy would not do.
Result<std::map<Id, Id>> findGlobals(const PreparedModule &editor,
                                     const std::map<Id, Callee> &callees) {
  std::multimap<Id, Id> receivers;
  std::set<Id> needed;
  for (const auto &[function, callee] : callees)
    for (const Inst *call : callee.calls)
      for (size_t place = 1; Id parameter : callee.parameters) {
        Id argument = call->operands[place++];
        receivers.emplace(argument, parameter);
        if (isAliased(editor, parameter, Storage::Function) &&
            std::ranges::count(call->operands, argument) > 1)
          return unsayable("a call that passes one variable for two parameters");
        if (pointsTo(editor, parameter, Storage::Workgroup) ||
            isAliased(editor, parameter, Storage::Private))
          needed.insert(parameter);
      }

  Error several = unsayable("a parameter that points to different global variables");
  std::map<Id, Id> globals;
  std::vector<std::pair<Id, Id>> stack;
  for (const auto &[argument, parameter] : receivers)
    if (needed.contains(parameter) && !needed.contains(argument))
      stack.emplace_back(parameter, argument);
  while (!stack.empty()) {
    auto [parameter, variable] = stack.back();
    stack.pop_back();
    auto [known, isNew] = globals.try_emplace(parameter, variable);
    if (known->second != variable || editor.definition(variable).opcode != Op::OpVariable)
      return several;
    for (auto [first, last] = receivers.equal_range(parameter); isNew && first != last; ++first)
      if (needed.contains(first->second))
        stack.emplace_back(first->second, variable);
  }
  return globals;
}

} // namespace

Result<> bindPointerParameters(PreparedModule &editor) {
  std::map<Id, Callee> callees = findCallees(editor);
  Result<std::map<Id, Id>> globals = findGlobals(editor, callees);
  if (!globals)
    return globals.error();
  if (globals->empty())
    return {};
  for (Inst &inst : editor.code)
    for (uint16_t at : inst.ids)
      if (auto global = globals->find(inst.operands[at]); global != globals->end())
        inst.operands[at] = global->second;

  std::set<Id> bound;
  for (const auto &[function, callee] : callees) {
    Id &type = editor.definition(function).operands[1];
    Words signature = editor.definition(type).operands;
    for (auto place = std::ssize(callee.parameters); place > 0; --place) {
      if (!globals->contains(callee.parameters[place - 1]))
        continue;
      bound.insert(callee.parameters[place - 1]);
      signature.erase(signature.begin() + place);
      for (Inst *call : callee.calls) {
        call->operands.erase(call->operands.begin() + place);
        call->ids.pop_back();
      }
    }
    type = editor.type(Op::OpTypeFunction, signature);
  }
  editor.eraseResults(bound, editor.code);
  editor.eraseResults(bound, editor.globals);
  return {};
}

} // namespace spvrt::glsl
