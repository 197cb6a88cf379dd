#include "run/harness/Shader.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using Storage = spv::StorageClass;

/// The instructions that a stage records.
constexpr std::array kObservedOps{Op::OpEmitVertex,
                                  Op::OpEmitStreamVertex,
                                  Op::OpSetMeshOutputsEXT,
                                  Op::OpEmitMeshTasksEXT,
                                  Op::OpTraceRayKHR,
                                  Op::OpExecuteCallableKHR,
                                  Op::OpReportIntersectionKHR,
                                  Op::OpIgnoreIntersectionKHR,
                                  Op::OpTerminateRayKHR};

/// For each pointer, image or sampler, the global variables that it may come from.
class Origins {
public:
  explicit Origins(const Shader &shader) : shader(shader), index(shader.index) {
    for (const auto &[variable, use] : shader.uses)
      sets[variable] = {variable};
    do {
      changed = false;
      for (const auto &[function, body] : shader.functions)
        for (const Instruction &instruction : body)
          visit(function, instruction);
    } while (changed);
  }

  const std::set<Id> &of(Id id) { return sets[id]; }

private:
  bool isHandle(Id type) const {
    Op op = index[type].opcode();
    return index[type].spec->name.find("Pointer") != std::string_view::npos ||
           op == Op::OpTypeImage || op == Op::OpTypeSampler || op == Op::OpTypeSampledImage ||
           (index.isArray(type) && isHandle(index.element(type)));
  }

  void flow(Id from, Id to) {
    if (auto source = sets.find(from); source != sets.end() && from != to)
      for (Id variable : source->second)
        changed |= sets[to].insert(variable).second;
  }

  void visit(Id function, const Instruction &instruction) {
    if (instruction.opcode() == Op::OpFunctionCall) {
      size_t argument = 1;
      for (const Instruction &parameter : shader.functions.at(instruction.operand(0)))
        if (parameter.opcode() == Op::OpFunctionParameter)
          flow(instruction.operand(argument++), parameter.result);
        else if (parameter.opcode() == Op::OpLabel)
          break;
      flow(instruction.operand(0), instruction.result);
    } else if (instruction.opcode() == Op::OpReturnValue) {
      flow(instruction.operand(0), function);
    } else if (instruction.opcode() == Op::OpStore) {
      flow(instruction.operand(1), instruction.operand(0));
    } else if (instruction.type && isHandle(instruction.type) &&
               !index.isAddress(instruction.type)) {
      for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
        if (instruction.operands[operand].isId())
          flow(instruction.operand(operand), instruction.result);
    }
  }

  const Shader &shader;
  const Index &index;
  std::map<Id, std::set<Id>> sets;
  bool changed = false;
};

} // namespace

std::optional<size_t> writtenOperand(const Instruction &instruction) {
  std::string_view name = instruction.spec->name;
  if (name.find("Store") != std::string_view::npos || name.starts_with("CopyMemory") ||
      name == "ImageWrite" || (name.starts_with("Atomic") && name != "AtomicLoad"))
    return 0;
  if (instruction.extended &&
      (instruction.extended->name == "Modf" || instruction.extended->name == "Frexp"))
    return 3;
  return std::nullopt;
}

Shader::Shader(WordSpan words, size_t entry, const Specializations &specializations)
    : words(words), index(words, specializations) {
  for (const Instruction &instruction : index.module().instructions())
    if (instruction.opcode() == Op::OpEntryPoint && entry-- == 0)
      entryPoint = &instruction;
  model = Model(entryPoint->operand(0));
  name = entryPoint->string(2);
  findFunctions();
  findUses();
  findAxes();
}

void Shader::findFunctions() {
  std::vector<Id> pending{entryPoint->operand(1)};
  while (!pending.empty()) {
    const Instruction *first = &index[pending.back()], *last = first;
    pending.pop_back();
    if (functions.contains(first->result))
      continue;
    for (; last->opcode() != Op::OpFunctionEnd; ++last)
      for (size_t operand = 0; operand < last->operands.size(); ++operand) {
        if (!last->operands[operand].isId())
          continue;
        const Instruction &used = index[last->operand(operand)];
        bool isDebug =
            last->isExtInst() && binary::isNonSemanticSet(index[last->operand(0)].string(0));
        if (used.opcode() == Op::OpFunction && !isDebug)
          pending.push_back(used.result);
        else if (isVariable(used) && used.operand(0) != word(Storage::Function))
          uses[used.result];
      }
    functions[first->result] = {first, last + 1};
  }
}

void Shader::findUses() {
  Origins origins(*this);
  auto mark = [&](Id id, bool Use::*flag) {
    for (Id variable : origins.of(id))
      uses[variable].*flag = true;
  };
  for (const auto &[function, body] : functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      if (std::optional<size_t> operand = writtenOperand(instruction)) {
        Id target = instruction.operand(*operand);
        const Instruction &type = index[index[target].type];
        if (type.opcode() != Op::OpTypePointer || type.operand(0) != word(Storage::Function))
          mark(target, &Use::written);
        writesMemory |= index.isAddress(type.result);
      }
      if (op == Op::OpImageTexelPointer)
        mark(instruction.operand(0), &Use::atomic);
      if (instruction.spec->name.find("Dref") != std::string_view::npos)
        mark(instruction.operand(0), &Use::compared);
      if (op == Op::OpSampledImage &&
          !index.scalar(index.element(index.element(instruction.type))).isFloat())
        mark(instruction.operand(1), &Use::integer);
      if ((op == Op::OpAccessChain || op == Op::OpInBoundsAccessChain) &&
          instruction.operands.size() > 1 && uses.contains(instruction.operand(0)) &&
          index.value(instruction.operand(1)).empty())
        uses[instruction.operand(0)].indexed = true;
      if (op == Op::OpBitcast || op == Op::OpConvertUToPtr || op == Op::OpConvertPtrToU) {
        bool from = index.isAddress(index[instruction.operand(0)].type);
        bool to = index.isAddress(instruction.type);
        inspectsAddresses |= from && !to;
        if (to && !from && !convertedAddress)
          convertedAddress = instruction.type;
      }
      hasOutput |= std::ranges::count(kObservedOps, op) > 0;
    }

  for (Id variable : interface())
    if (index[variable].opcode() == Op::OpVariable && index[variable].operands.size() > 1 &&
        index.storage(variable) == Storage::Output)
      uses[variable].written = true;
  for (const auto &[variable, use] : uses) {
    writesMemory |= use.written && index.decoration(variable, spv::Decoration::Binding);
    // A geometry shader's outputs are seen only through the vertices that it emits.
    Storage storage = index.storage(variable);
    hasOutput |= use.written && ((storage == Storage::Output && model != Model::Geometry) ||
                                 storage == Storage::TaskPayloadWorkgroupEXT ||
                                 storage == Storage::IncomingRayPayloadKHR ||
                                 storage == Storage::IncomingCallableDataKHR);
  }
  hasOutput |= writesMemory;
}

bool Shader::has(Op op) const {
  return std::ranges::any_of(functions, [&](const auto &function) {
    return std::ranges::count(function.second, op, &Instruction::opcode) > 0;
  });
}

bool Shader::hasWorkgroups() const {
  return model == Model::GLCompute || model == Model::TaskEXT || model == Model::MeshEXT;
}

Id Shader::variableIn(Storage storage) const {
  for (const auto &[variable, use] : uses)
    if (index.storage(variable) == storage)
      return variable;
  return 0;
}

void Shader::findAxes() {
  std::set<Id> grids{builtinInput(spv::BuiltIn::GlobalInvocationId),
                     builtinInput(spv::BuiltIn::WorkgroupId),
                     builtinInput(spv::BuiltIn::LaunchIdKHR)};
  for (const auto &[function, body] : functions)
    for (const Instruction &instruction : body)
      for (size_t operand = 0; operand < instruction.operands.size(); ++operand) {
        if (!instruction.operands[operand].isId() || !grids.contains(instruction.operand(operand)))
          continue;
        Op op = instruction.opcode();
        if (op == Op::OpLoad || op == Op::OpBitcast) {
          grids.insert(instruction.result);
        } else if (op == Op::OpCompositeExtract) {
          axes[instruction.operand(1) % 3] = true;
        } else if (op == Op::OpVectorShuffle) {
          for (size_t part = 2; part < instruction.operands.size(); ++part)
            axes[instruction.operand(part) % 3] = true;
        } else if (op == Op::OpAccessChain && instruction.operands.size() == 2 &&
                   !index.value(instruction.operand(1)).empty()) {
          axes[index.value(instruction.operand(1))[0] % 3] = true;
        } else {
          axes = {true, true, true};
        }
      }
}

std::optional<std::vector<uint32_t>> Shader::mode(spv::ExecutionMode which) const {
  for (const Instruction &instruction : index.module().instructions()) {
    Op op = instruction.opcode();
    if (op == Op::OpFunction)
      break;
    if ((op != Op::OpExecutionMode && op != Op::OpExecutionModeId) ||
        instruction.operand(0) != entryPoint->operand(1) || instruction.operand(1) != word(which))
      continue;
    std::vector<uint32_t> operands(instruction.words.begin() + 3, instruction.words.end());
    if (op == Op::OpExecutionModeId)
      for (uint32_t &operand : operands) {
        if (index.value(operand).empty())
          throw Unrunnable("an operand of an execution mode cannot be worked out");
        operand = static_cast<uint32_t>(index.value(operand)[0]);
      }
    return operands;
  }
  return std::nullopt;
}

uint32_t Shader::modeOr(spv::ExecutionMode which, uint32_t absent) const {
  std::optional<std::vector<uint32_t>> operands = mode(which);
  return operands ? operands->front() : absent;
}

std::array<uint32_t, 3> Shader::workgroupSize() const {
  if (knownSize)
    return *knownSize;
  std::vector<uint32_t> size =
      mode(spv::ExecutionMode::LocalSizeId)
          .value_or(mode(spv::ExecutionMode::LocalSize).value_or(std::vector<uint32_t>{1, 1, 1}));
  for (const Instruction &instruction : index.module().instructions())
    if (std::span<const uint64_t> value = index.value(instruction.result);
        value.size() == 3 && index.decoration(instruction.result, spv::Decoration::BuiltIn) ==
                                 word(spv::BuiltIn::WorkgroupSize))
      size.assign(value.begin(), value.end());
  if (!size[0] || !size[1] || !size[2])
    throw Unrunnable("the workgroup size is 0");
  return knownSize.emplace(std::array{size[0], size[1], size[2]});
}

std::vector<Id> Shader::interface() const {
  std::set<Id> variables;
  for (size_t operand = 3; operand < entryPoint->operands.size(); ++operand)
    variables.insert(entryPoint->operand(operand));
  return {variables.begin(), variables.end()};
}

Id Shader::builtinInput(spv::BuiltIn which) const {
  for (Id variable : interface())
    if (index.storage(variable) == Storage::Input &&
        index.decoration(variable, spv::Decoration::BuiltIn) == word(which))
      return variable;
  return 0;
}

VkShaderStageFlagBits stageBitOf(Model model) {
  // In the order of Vulkan's stage bits.
  constexpr std::array kModels{Model::Vertex,
                               Model::TessellationControl,
                               Model::TessellationEvaluation,
                               Model::Geometry,
                               Model::Fragment,
                               Model::GLCompute,
                               Model::TaskEXT,
                               Model::MeshEXT,
                               Model::RayGenerationKHR,
                               Model::AnyHitKHR,
                               Model::ClosestHitKHR,
                               Model::MissKHR,
                               Model::IntersectionKHR,
                               Model::CallableKHR};
  const auto *found = std::ranges::find(kModels, model);
  return VkShaderStageFlagBits(found == kModels.end() ? 0 : 1 << (found - kModels.begin()));
}

std::vector<std::pair<std::string, Model>> entryPoints(WordSpan words) {
  std::vector<std::pair<std::string, Model>> found;
  if (Result<binary::Module> module = binary::Module::parse(words))
    for (const Instruction &instruction : module->instructions())
      if (instruction.opcode() == Op::OpEntryPoint)
        found.emplace_back(instruction.string(2), Model(instruction.operand(0)));
  return found;
}

} // namespace spvrt::harness
