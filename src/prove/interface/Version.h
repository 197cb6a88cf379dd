#pragma once

#include "model/view/Layout.h"
#include "prove/execute/Pair.h"
#include "prove/interface/Interface.h"

namespace spvrt::interface {

using binary::Id;
using binary::Instruction;
using binary::Trait;
using model::enumerantName;
using prove::Term;
using spv::Decoration;
using spv::Op;
using spv::StorageClass;

/// Indices into a composite, outermost first.
using Path = std::vector<uint32_t>;
/// An index that is not known before the shader runs.
constexpr uint32_t kAnyIndex = ~0U;

/// Whether two parts of one composite can share a scalar.
bool overlaps(const Path &left, const Path &right);
Path withoutFirst(const Path &path, size_t count);

/// The length of a runtime array.
constexpr uint32_t kUnbounded = ~0U;
/// How many members, elements, columns or components a type has; 0 if it is no composite.
uint32_t countParts(const model::Module &module, Id type);

/// A part of the memory that a shader can reach.
struct MemoryPart {
  /// A variable, or 0 behind a pointer that is a value.
  Id root = 0;
  /// The type that `path` starts from; 0 if it is unknown.
  Id type = 0;
  Path path;

  auto operator<=>(const MemoryPart &) const = default;
};

/// An access that some path reaches, at one of the places that it may mean.
struct Use {
  const scalar::Access *access;
  MemoryPart place;
  /// The parts of the place whose values an output or an effect depends on, or to which it writes
  /// other than undefined values.
  std::vector<Path> usedParts;
  /// The index into an array of descriptors, if that can differ from one invocation to the next.
  Term varyingIndex = prove::kNoTerm;

  bool isUsed() const { return !usedParts.empty(); }
};

/// One version of a pair, with what it uses.
class Version {
public:
  Version(const prove::Pair &pair, size_t number);

  /// The terms that an operation has given. None if no path reaches it.
  std::span<const std::pair<scalar::Value, Term>> termsOf(scalar::Value value) const;
  bool isLive(Term term) const { return live[pair.graph.atomOf(term)]; }
  bool isLiveOperation(scalar::Value value) const;
  const Instruction &instructionOf(scalar::Value value) const {
    return declared.instructions()[program.operations[value].instruction - 1];
  }

  /// Where an access goes, as far as the code says without being executed.
  MemoryPart staticPlaceOf(const scalar::Access &access) const;
  /// What the other version knows a place's variable by, such as `set 0, binding 1`.
  std::string keyOf(const MemoryPart &place) const;
  /// The key with the debug name, such as `'Lights' at set 0, binding 1`.
  std::string describe(const MemoryPart &place) const;
  std::optional<uint32_t> builtInOf(const MemoryPart &place) const;
  StorageClass storageOf(const Use &use) const {
    return use.place.root ? declared.storage(use.place.root) : StorageClass::PhysicalStorageBuffer;
  }

  const prove::Pair &pair;
  const size_t number;
  const model::Entry &entry;
  const model::Module &declared;
  const scalar::Program &program;
  const prove::Behavior &behavior;
  std::vector<Use> uses;
  /// The calls that have an effect, or whose result is used.
  std::vector<scalar::Value> calls;

private:
  void addUses(const scalar::Access &access);
  std::vector<Path> findUsedParts(const scalar::Access &access) const;
  void findDescriptors(Term handle, std::set<Term> &visited, std::vector<size_t> &found) const;

  std::vector<bool> live;
  /// The trace, sorted, and where each operation starts in it.
  std::vector<std::pair<scalar::Value, Term>> trace;
  std::vector<uint32_t> starts;
  /// The first use that loads each image or sampler.
  std::map<Term, size_t> descriptors;
};

/// Whether it declares that any buffer reference overlaps no other.
bool hasRestrictPointers(const model::Entry &entry);

/// Collects changes, each once.
class Changes {
public:
  void add(std::string what, Change::Effect effect = Change::Effect::Behavior);

  std::vector<Change> all;
};

/// Execution modes, the size of shared memory, the memory model and specialization constants.
void compareModes(const Version &original, const Version &second, Host host, Changes &changes);
/// Stage inputs and outputs.
void compareStageVariables(const Version &original, const Version &second, Changes &changes);
/// Descriptors, push constants and payloads.
void compareResources(const Version &original, const Version &second, Changes &changes);
/// Barriers, atomics, Coherent, Volatile and NonUniform.
void compareAccesses(const Version &original, const Version &second, Changes &changes);
/// What counts although it is never executed: bindings, built-ins and assertions.
void compareStaticUses(const Version &original, const Version &second, Changes &changes);
/// Aliased, Restrict, NonWritable and alignments.
void compareQualifiers(const Version &original, const Version &second, Changes &changes);
/// NoContraction, RelaxedPrecision and the float modes of single operations.
void comparePrecision(const Version &original, const Version &second, Congruent congruent,
                      Changes &changes);

} // namespace spvrt::interface
