#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// The SPIR-V grammar of the installed SPIRV-Headers, as tables generated at build time.

namespace spvrt::binary {

/// How an operand is laid out in words.
enum class Encoding : uint8_t {
  Id,
  /// One word.
  Integer,
  /// One word that holds a 32-bit float.
  Float,
  /// As many words as the type of the result, or of a switch's selector, needs.
  TypedNumber,
  String,
  /// One word, followed by the parameters of its enumerant.
  ValueEnum,
  /// One word, followed by the parameters of each set bit, lowest first.
  BitEnum,
  /// The two kinds in `OperandKind::parts`.
  Pair,
  /// The number of an extended instruction, followed by its operands.
  ExtendedOpcode,
  /// The opcode inside OpSpecConstantOp, followed by its operands.
  NestedOpcode,
};

enum class Quantifier : uint8_t { One, Optional, Many };

struct OperandKind;

struct OperandSpec {
  const OperandKind *kind;
  Quantifier quantifier;
};

struct Enumerant {
  std::string_view name;
  uint32_t value;
  std::span<const OperandSpec> parameters;
};

struct OperandKind {
  std::string_view name;
  Encoding encoding;
  /// Sorted by value. An alias follows the enumerant that it stands for.
  std::span<const Enumerant> enumerants;
  std::span<const OperandSpec> parts;

  const Enumerant *find(uint32_t value) const;
  const Enumerant *find(std::string_view enumerantName) const;
};

/// Where in a module an instruction belongs, or what it does to a block.
enum class Role : uint8_t { Other, Type, Constant, Annotation, Terminator };

/// What an instruction does besides making its result. tools/tablegen/traits.py has the table.
enum class Effect : uint8_t {
  None,
  /// Its result also depends on what its pointers and images refer to.
  Reads,
  /// It changes what one operand refers to, and nothing else.
  Writes,
  /// It keeps its place among all accesses and effects: a barrier, an atomic, or one not known.
  Ordered,
};

enum class Trait : uint8_t {
  /// Its result depends on which other invocations execute it too.
  Convergent,
  TakesDerivatives,
  QuadOperation,
  Atomic,
  AccessChain,
  /// An access chain whose first index steps over whole objects.
  HasElementIndex,
  /// Of SPV_KHR_untyped_pointers: an operand gives the type that the pointer lacks.
  Untyped,
  Variable,
  PointerType,
  /// A type whose values stand for a descriptor.
  DescriptorType,
  CooperativeMatrixType,
  /// It makes a composite of one repeated constituent.
  Replicates,
  /// Its first operands are an image and a coordinate.
  ImageAccess,
  ComparesDepth,
  Projects,
  /// Other shaders run, which see payloads and hit attributes.
  CallsShaders,
  TakesPayloadByLocation,
  /// Afterwards the invocation may be a helper, or in another subgroup.
  ChangesInvocations,
  EmitsVertex,
  /// It ends the invocation, and what that wrote to its payload stays.
  EndsWithOutputs,
  /// An access chain whose operands are a typed pointer and indices into what it points to.
  PlainAccessChain,
  /// The same for an untyped pointer, which follows the type that it is seen as.
  UntypedAccessChain,
  /// Void, a boolean, a number, a vector or a matrix.
  BasicType,
  /// A constant whose value is settled only by specialization.
  Specializable,
  DecoratesMember,
  /// It declares or applies a decoration group.
  GroupsDecorations,
  /// It builds, copies or takes apart a composite, and changes no scalar.
  MovesComponents,
  /// A comparison, another test, a logical operation or a selection.
  RelationalOrLogical,
  /// A test of two numbers or booleans for equality or order.
  Compares,
  /// It finds the lesser of numbers: an inequality, a minimum, a maximum or a clamp.
  OrdersOperands,
  /// A quotient or a remainder of integers. The second operand is the divisor.
  DividesIntegers,
  Shifts,
  /// An operator on floats, or a product of their vectors or matrices.
  FloatArithmetic,
  /// It gives the nearest value in another type or precision of number.
  ConvertsNumber,
  /// It packs the components of a vector into one scalar.
  Packs,
  /// Vulkan requires its result on floats to be exact or correctly rounded. Conversions between
  /// floats are not among these: some devices round them to zero.
  CorrectlyRounded,
  /// Its first operand is an image or a sampled image, which it accesses, queries or takes apart.
  ImageOperation,
  Gathers,
  /// One of OpGroupNonUniform*.
  SubgroupOperation,
  /// A subgroup operation whose second operand chooses among a reduction and the scans.
  ReducesSubgroup,
  UsesHitObject,
  /// It gives the number of components that an invocation holds of a cooperative matrix.
  CooperativeMatrixLength,
};

constexpr uint64_t bitOf(Trait trait) { return uint64_t{1} << static_cast<unsigned>(trait); }

struct InstructionSpec {
  /// Without the `Op` prefix.
  std::string_view name;
  uint32_t opcode;
  Role role;
  bool hasType;
  bool hasResult;
  /// Neither reads nor writes memory, and does not depend on other invocations.
  bool isPure;
  Effect effect;
  /// The index among `operands` of that through which it writes, or -1.
  int8_t written;
  uint64_t traits;
  /// All but the result type and the result id.
  std::span<const OperandSpec> operands;

  bool has(Trait trait) const { return (traits & bitOf(trait)) != 0; }
  /// Whether it reads or writes what an operand refers to.
  bool accessesMemory() const {
    return effect == Effect::Reads || written >= 0 || has(Trait::Atomic);
  }
};

/// The core instructions, or an extended instruction set.
struct InstructionSet {
  /// What OpExtInstImport calls it, less any trailing version number. Empty for the core set.
  std::string_view name;
  /// A short identifier, such as `GL`. Empty for the core set.
  std::string_view prefix;
  /// Sorted by opcode.
  std::span<const InstructionSpec> instructions;

  const InstructionSpec *find(uint32_t opcode) const;
};

const InstructionSet &coreSet();
std::span<const InstructionSet> extendedSets();

/// The set that OpExtInstImport means by `name`, or null.
const InstructionSet *findExtendedSet(std::string_view name);

/// Whether a set's instructions take only ids and may be ignored by a consumer.
bool isNonSemanticSet(std::string_view name);

/// The operand kinds of the core grammar.
std::span<const OperandKind> coreKinds();

/// The core kind called `name`, such as `Decoration`, which must exist.
const OperandKind &operandKind(std::string_view name);

/// Such as `1.6 revision 4`.
std::string_view grammarVersion();

} // namespace spvrt::binary
