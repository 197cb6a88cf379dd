#pragma once

#include "model/view/Module.h"

#include <array>

namespace spvrt::model {

using Model = spv::ExecutionModel;

/// One entry point of a module: its modes, and the functions and variables that it can reach.
class Entry {
public:
  /// `declaration` is an OpEntryPoint of `module`.
  Entry(const Module &module, const Instruction &declaration);

  Id function() const { return declaration.operand(1); }
  /// The variables that OpEntryPoint lists, each once.
  std::vector<Id> interface() const;

  /// The operands of an execution mode, with ids replaced by their values. Throws Unsupported.
  std::optional<std::vector<uint32_t>> mode(spv::ExecutionMode which) const;
  uint32_t modeOr(spv::ExecutionMode which, uint32_t absent) const;
  /// The constants that give the size of a workgroup. None if literals do, or one operation on
  /// vectors.
  std::vector<Id> workgroupSizeIds() const;
  /// Throws Unsupported.
  std::array<uint32_t, 3> workgroupSize() const;
  /// The least that its shared memory takes in any layout. Throws Unsupported.
  uint64_t sharedBytes() const;

  bool isMesh() const { return model == Model::MeshEXT || model == Model::MeshNV; }
  bool isRayStage() const {
    return model >= Model::RayGenerationKHR && model <= Model::CallableKHR;
  }

  const Module &module;
  const Instruction &declaration;
  const Model model;
  const std::string name;
  /// Its OpExecutionMode and OpExecutionModeId.
  std::vector<const Instruction *> modes;
  /// The functions that it can call, itself included, each from OpFunction to OpFunctionEnd.
  std::map<Id, std::span<const Instruction>> functions;
  /// The global variables that those functions name, in ascending order.
  std::vector<Id> variables;

  /// The constant that is decorated WorkgroupSize, which overrides the modes.
  const Instruction *sizeConstant = nullptr;
};

} // namespace spvrt::model
