#include "run/search/Roles.h"

#include "run/instrument/Scalars.h"

namespace spvrt::search {
namespace {

using namespace harness;
using Storage = spv::StorageClass;
using Graph = std::map<Id, std::vector<Id>>;

std::set<Id> reach(const Graph &graph, std::vector<Id> pending) {
  std::set<Id> seen;
  while (!pending.empty()) {
    Id id = pending.back();
    pending.pop_back();
    if (auto edges = graph.find(id); seen.insert(id).second && edges != graph.end())
      pending.insert(pending.end(), edges->second.begin(), edges->second.end());
  }
  return seen;
}

/// Where values flow, whatever the order of instructions. A variable is one node.
class Flow {
public:
  explicit Flow(const AnalyzedShader &shader) : shader(shader), module(shader.module) {
    for (const auto &[variable, use] : shader.uses) {
      Storage storage = module.storage(variable);
      auto binding = module.decoration(variable, spv::Decoration::Binding);
      if (storage == Storage::PushConstant || storage == Storage::ShaderRecordBufferKHR)
        fixed[variable] = {kPushSet, storage != Storage::PushConstant, 0};
      else if (binding && module[module.contents(variable)].opcode() == Op::OpTypeStruct)
        fixed[variable] = {module.decoration(variable, spv::Decoration::DescriptorSet).value_or(0),
                           *binding, 0};
    }
    for (const auto &[function, body] : shader.functions)
      for (const Instruction &instruction : body)
        visit(function, instruction);
  }

  void addRoles(std::map<MemberKey, Roles> &roles) const {
    std::set<Id> inStores = reach(backward, storeIndices), inLoads = reach(backward, loadIndices);
    for (const auto &[member, starts] : loads) {
      Roles &own = roles[member];
      for (Id id : starts)
        own.isEquated |= equated.contains(id);
      for (Id id : reach(forward, starts)) {
        own.isBound |= compared.contains(id);
        own.isDivisor |= divisors.contains(id);
        for (auto [at, end] = products.equal_range(id); at != end; ++at) {
          own.isStoreStride |= inStores.contains(at->second);
          own.isLoadStride |= inLoads.contains(at->second);
        }
      }
    }
  }

private:
  void flow(Id from, Id to) {
    forward[from].push_back(to);
    backward[to].push_back(from);
  }

  bool isLocal(Id pointer) const {
    const Instruction &type = module[module[pointer].type];
    return type.opcode() == Op::OpTypePointer && (type.operand(0) == word(Storage::Function) ||
                                                  type.operand(0) == word(Storage::Private) ||
                                                  type.operand(0) == word(Storage::Workgroup));
  }

  /// Follows constant indices from a pointer or a value at a fixed place in a block.
  bool descend(const Instruction &instruction, Id type, bool areLiterals) {
    MemberKey key = fixed.at(instruction.operand(0));
    for (size_t operand = 1; operand < instruction.operands.size(); ++operand) {
      uint32_t at = instruction.operand(operand);
      Op op = module[type].opcode();
      if ((!areLiterals && module[at].opcode() != Op::OpConstant) ||
          (op != Op::OpTypeStruct && op != Op::OpTypeArray && op != Op::OpTypeVector))
        return false;
      at = areLiterals ? at : static_cast<uint32_t>(module.value(at)[0]);
      model::Part part = model::childOf(module, {type}, at);
      key[2] += part.offset;
      type = part.type;
    }
    fixed[instruction.result] = key;
    return true;
  }

  /// The result is what lies at its fixed place.
  void addSource(const Instruction &instruction) {
    for (const instrument::ScalarPart &part : instrument::scalarsOf(module, instruction.type))
      if (MemberKey key = fixed.at(instruction.result); !part.scalar.isFloat())
        loads[{key[0], key[1], key[2] + part.offset}].push_back(instruction.result);
  }

  void addIndices(Id pointer, std::vector<Id> &indices) {
    for (; module[pointer].has(Trait::AccessChain); pointer = module.baseOf(pointer)) {
      const Instruction &chain = module[pointer];
      for (size_t operand = chain.has(Trait::Untyped) ? 2 : 1; operand < chain.operands.size();
           ++operand)
        indices.push_back(chain.operand(operand));
    }
    indices.push_back(pointer); // An address may be computed as a number.
  }

  void visitCall(const Instruction &call) {
    size_t argument = 1;
    for (const Instruction &parameter : shader.functions.at(call.operand(0)))
      if (parameter.opcode() == Op::OpFunctionParameter) {
        Id given = call.operand(argument++);
        flow(module.rootOf(given), parameter.result);
        if (isLocal(given) && writtenParameters().contains(parameter.result))
          flow(parameter.result, module.rootOf(given));
      }
    flow(call.operand(0), call.result);
  }

  const std::set<Id> &writtenParameters() {
    if (!stored)
      for (stored.emplace(); const auto &[function, body] : shader.functions)
        for (const Instruction &instruction : body)
          if (instruction.opcode() == Op::OpStore)
            stored->insert(module.rootOf(instruction.operand(0)));
    return *stored;
  }

  void visit(Id function, const Instruction &instruction) {
    Op op = instruction.opcode();
    Id first = instruction.operands.empty() ? 0 : instruction.operand(0);
    if (instruction.has(Trait::PlainAccessChain)) {
      if (fixed.contains(first) && module[module[first].type].opcode() == Op::OpTypePointer)
        descend(instruction, module.element(module[first].type), false);
    } else if (op == Op::OpLoad && fixed.contains(first)) {
      fixed[instruction.result] = fixed[first];
      addSource(instruction);
    } else if (op == Op::OpCompositeExtract && fixed.contains(first) &&
               descend(instruction, module[first].type, true)) {
      addSource(instruction);
    } else if (op == Op::OpLoad) {
      isLocal(first) ? flow(module.rootOf(first), instruction.result)
                     : addIndices(first, loadIndices);
    } else if (op == Op::OpStore) {
      isLocal(first) ? flow(instruction.operand(1), module.rootOf(first))
                     : addIndices(first, storeIndices);
    } else if (op == Op::OpFunctionCall) {
      visitCall(instruction);
    } else if (op == Op::OpReturnValue) {
      flow(first, function);
    } else {
      visitOperation(instruction);
    }
  }

  void visitOperation(const Instruction &instruction) {
    Op op = instruction.opcode();
    for (size_t operand = 0; operand < instruction.operands.size(); ++operand) {
      Id id = instruction.operand(operand);
      if (!instruction.operands[operand].isId() || !instruction.type)
        continue;
      if (instruction.has(Trait::OrdersOperands))
        compared.insert(id);
      if (op == Op::OpIEqual || op == Op::OpINotEqual)
        equated.insert(id);
      if (operand == 1 && instruction.has(Trait::DividesIntegers))
        divisors.insert(id);
      if (op == Op::OpIMul)
        products.emplace(id, instruction.result);
      if (module[instruction.type].opcode() != Op::OpTypeBool)
        flow(id, instruction.result);
    }
  }

  const AnalyzedShader &shader;
  const Module &module;
  Graph forward, backward;
  /// The pointers and values that stand for a fixed place in a block.
  std::map<Id, MemberKey> fixed;
  std::map<MemberKey, std::vector<Id>> loads;
  std::set<Id> compared, equated, divisors;
  /// From a factor to its product.
  std::multimap<Id, Id> products;
  std::vector<Id> storeIndices, loadIndices;
  std::optional<std::set<Id>> stored;
};

} // namespace

void findRoles(const AnalyzedShader &shader, std::map<MemberKey, Roles> &roles) {
  Flow(shader).addRoles(roles);
}

} // namespace spvrt::search
