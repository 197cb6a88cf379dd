#pragma once

#include "spirv/interface/Declarations.h"

#include <set>

namespace spvrt::interface {

/// A part of the memory that a shader can reach.
struct Place {
  /// A variable, or else the pointer at which the trail ends, such as a buffer reference.
  Id root = 0;
  /// The type that `path` starts from; 0 if it is unknown.
  Id type = 0;
  Path path;

  auto operator<=>(const Place &) const = default;
};

/// What an instruction does through one operand that is a pointer or an image.
struct Access {
  const Instruction *inst;
  Id operand;
  /// All that the operand may refer to.
  std::vector<Place> places;
  bool reads = false;
  bool writes = false;
};

struct Block {
  Id function = 0;
  /// The header of the innermost construct around the block; 0 if there is none.
  Id parent = 0;
  /// 0 unless the block heads a construct or a loop.
  Id merge = 0, continueTarget = 0;
  std::vector<Id> predecessors, successors;
  const Instruction *terminator = nullptr;
};

struct Function {
  std::vector<Id> parameters, blocks;
  /// The instructions that name the function: calls, and those that take it as a callback.
  std::vector<const Instruction *> callers;
  std::vector<const Instruction *> returns;
};

/// The functions that one entry point can call: their blocks, and where their pointers lead.
class Code {
public:
  Code(const Declarations &declared, Id entryFunction);

  const Declarations &declared;
  const Id entryFunction;
  std::map<Id, Function> functions;
  std::map<Id, Block> blocks;
  /// The instructions within blocks, less debug information, in the module's order.
  std::vector<const Instruction *> body;

  /// The label of the block of an instruction in `body`; 0 for any other.
  Id blockOf(const Instruction &inst) const { return labels[indexOf(inst)]; }
  const std::vector<Access> &accessesOf(const Instruction &inst) const {
    return accesses[indexOf(inst)];
  }

  /// The values that a phi, a parameter, a call, a selection or a copy may pass on unchanged, each
  /// with the instruction that hands it over: a branch, a call, a return or `inst` itself.
  std::vector<std::pair<Id, const Instruction *>> sourcesOf(const Instruction &inst) const;

  /// Whether nothing but this shader's own reads can observe what is stored in `root`.
  bool isInternal(Id root) const;
  /// The writes whose values `reader` may find in an internal place.
  const std::vector<const Access *> &writesSeenBy(const Instruction &reader,
                                                  const Place &place) const;

private:
  size_t indexOf(const Instruction &inst) const {
    return &inst - declared.module.instructions().data();
  }
  bool isDebugInformation(const Instruction &inst) const;
  void addFunction(Id id, std::vector<Id> &callees);
  void findParents(const Function &function);
  void addAccesses(const Instruction &inst);
  std::set<Place> placesOf(Id value) const;
  std::vector<const Access *> findWrites(const Instruction &reader, const Place &place) const;

  std::vector<Id> labels;
  /// The function of each parameter.
  std::map<Id, Id> owners;
  std::vector<std::vector<Access>> accesses;
  /// For each root, in the module's order.
  std::map<Id, std::vector<const Access *>> writes;
  /// For each variable, the pointers and images that are stored in it.
  std::map<Id, std::vector<Id>> storedHandles;
  mutable std::map<std::pair<const Instruction *, Place>, std::vector<const Access *>> seenWrites;
};

} // namespace spvrt::interface
