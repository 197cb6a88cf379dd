#include "run/harness/AnalyzedShader.h"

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
class PointsToAnalysis {
public:
  explicit PointsToAnalysis(const AnalyzedShader &shader) : shader(shader), module(shader.module) {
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
    Op op = module[type].opcode();
    return module.isPointer(type) || op == Op::OpTypeImage || op == Op::OpTypeSampler ||
           op == Op::OpTypeSampledImage || (module.isArray(type) && isHandle(module.element(type)));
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
               !module.isAddress(instruction.type)) {
      for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
        if (instruction.operands[operand].isId())
          flow(instruction.operand(operand), instruction.result);
    }
  }

  const AnalyzedShader &shader;
  const Module &module;
  std::map<Id, std::set<Id>> sets;
  bool changed = false;
};

} // namespace

AnalyzedShader::AnalyzedShader(WordSpan words, size_t entry, const Specializations &specializations)
    : AnalyzedShader(std::make_unique<const Module>(words, specializations), words, entry) {}

AnalyzedShader::AnalyzedShader(std::unique_ptr<const Module> own, WordSpan words, size_t entry)
    : Entry(*own, *own->entryPoints().at(entry)), words(words), ownModule(std::move(own)) {
  findUses();
  findAxes();
  if (convertedAddress)
    findFactors();
}

void AnalyzedShader::findUses() {
  for (Id variable : variables)
    uses[variable];
  PointsToAnalysis origins(*this);
  auto mark = [&](Id id, bool Use::*flag) {
    for (Id variable : origins.of(id))
      uses[variable].*flag = true;
  };
  for (const auto &[function, body] : functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      if (std::optional<size_t> operand = instruction.writtenOperand()) {
        Id target = instruction.operand(*operand);
        const Instruction &type = module[module[target].type];
        if (type.opcode() != Op::OpTypePointer || type.operand(0) != word(Storage::Function))
          mark(target, &Use::written);
        writesMemory |= module.isAddress(type.result);
      }
      if (op == Op::OpImageTexelPointer)
        mark(instruction.operand(0), &Use::atomic);
      if (instruction.has(Trait::ComparesDepth))
        mark(instruction.operand(0), &Use::compared);
      if (op == Op::OpSampledImage &&
          !module.scalar(module.element(module.element(instruction.type))).isFloat())
        mark(instruction.operand(1), &Use::integer);
      if (instruction.has(Trait::PlainAccessChain) && instruction.operands.size() > 1 &&
          uses.contains(instruction.operand(0)) && module.value(instruction.operand(1)).empty())
        uses[instruction.operand(0)].indexed = true;
      if (op == Op::OpBitcast || op == Op::OpConvertUToPtr || op == Op::OpConvertPtrToU) {
        bool from = module.isAddress(module[instruction.operand(0)].type);
        bool to = module.isAddress(instruction.type);
        inspectsAddresses |= from && !to;
        if (to && !from && !convertedAddress)
          convertedAddress = instruction.type;
      }
      hasOutput |= std::ranges::count(kObservedOps, op) > 0;
    }

  for (Id variable : interface())
    if (module.initializer(variable) && module.storage(variable) == Storage::Output)
      uses[variable].written = true;
  for (const auto &[variable, use] : uses) {
    writesMemory |= use.written && module.decoration(variable, spv::Decoration::Binding);
    // A geometry shader's outputs are seen only through the vertices that it emits.
    Storage storage = module.storage(variable);
    hasOutput |= use.written && ((storage == Storage::Output && model != Model::Geometry) ||
                                 storage == Storage::TaskPayloadWorkgroupEXT ||
                                 storage == Storage::IncomingRayPayloadKHR ||
                                 storage == Storage::IncomingCallableDataKHR);
  }
  hasOutput |= writesMemory;
}

bool AnalyzedShader::has(Op op) const {
  return std::ranges::any_of(functions, [&](const auto &function) {
    return std::ranges::count(function.second, op, &Instruction::opcode) > 0;
  });
}

bool AnalyzedShader::hasWorkgroups() const {
  return model == Model::GLCompute || model == Model::TaskEXT || model == Model::MeshEXT;
}

Id AnalyzedShader::variableIn(Storage storage) const {
  for (const auto &[variable, use] : uses)
    if (module.storage(variable) == storage)
      return variable;
  return 0;
}

void AnalyzedShader::findAxes() {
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
        } else if (instruction.has(Trait::PlainAccessChain) && instruction.operands.size() == 2 &&
                   !module.value(instruction.operand(1)).empty()) {
          axes[module.value(instruction.operand(1))[0] % 3] = true;
        } else {
          axes = {true, true, true};
        }
      }
}

Id AnalyzedShader::builtinInput(spv::BuiltIn which) const {
  for (Id variable : interface())
    if (module.storage(variable) == Storage::Input &&
        module.decoration(variable, spv::Decoration::BuiltIn) == word(which))
      return variable;
  return 0;
}

void AnalyzedShader::findFactors() {
  for (const auto &[function, body] : functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      for (size_t operand = 0; operand < 2 && (op == Op::OpIMul || op == Op::OpUDiv); ++operand) {
        const Instruction &load = module[instruction.operand(operand)];
        if (load.opcode() != Op::OpLoad)
          continue;
        if (const Instruction &chain = module[load.operand(0)];
            chain.opcode() == Op::OpAccessChain && chain.operands.size() == 2)
          for (uint64_t member : module.value(chain.operand(1)))
            factors.emplace(module.element(module[chain.operand(0)].type), member);
      }
    }
}

bool observesSubgroups(WordSpan words) {
  // Each of them takes such a capability.
  Result<binary::Module> module = binary::Module::parse(words);
  return module && std::ranges::any_of(module->instructions(), [](const Instruction &each) {
           if (each.opcode() != spv::Op::OpCapability)
             return false;
           std::string_view name = each.operands[0].kind->find(each.operand(0))->name;
           return name.starts_with("Group") || name.starts_with("Subgroup") ||
                  name.starts_with("CooperativeMatrix");
         });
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
