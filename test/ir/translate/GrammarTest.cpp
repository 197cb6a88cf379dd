// Every instruction and enumerant of the installed grammar, in modules that are made up from it.
// The operands make no sense, so the modules are well-formed but not valid.

#include "spirv/binary/Writer.h"
#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"

#include <gtest/gtest.h>

#include <map>
#include <set>

namespace spvrt {
namespace {

using namespace binary;
using enum spv::Op;

/// The ids of the fixed part. The value of each type has the id that follows it.
enum : Id {
  kVoid = 1,
  kSignature,
  kMain,
  kEntry,
  kUint = 10,
  kInt = 12,
  kFloat = 14,
  kBool = 16,
  kVector = 18,
  kTarget = 20,
  kFirstFree = 30,
};
constexpr std::array<Id, 5> kTypes{kUint, kInt, kFloat, kBool, kVector};

class ModuleMaker {
public:
  /// `type` is that of all results and operands; optional operands are there if `full`.
  ModuleMaker(Id type, bool full) : type(type), full(full) {}

  void addInstruction(const InstructionSpec &spec, Words &section, Words operands = {}) {
    if (spec.hasResult)
      operands.insert(operands.begin(), next++);
    if (spec.hasType)
      operands.insert(operands.begin(), type);
    append(operands, spec.operands);
    if (spec.role == Role::Type) // Or it could be dropped as unused.
      appendInstruction(names, OpName, {operands[0], 'T'});
    appendInstruction(section, static_cast<spv::Op>(spec.opcode), operands);
  }

  void addSet(const InstructionSet &set) {
    Id import = next++;
    Words name{import};
    appendString(name, std::string(set.name) + (set.prefix == "Debug"   ? ".100"
                                                : set.prefix == "Clspv" ? ".5"
                                                : set.prefix == "Vksp"  ? ".1"
                                                                        : ""));
    appendInstruction(preamble, OpExtInstImport, name);
    for (const InstructionSpec &spec : set.instructions) {
      Words operands{type, next++, import, spec.opcode};
      append(operands, spec.operands);
      appendInstruction(body, OpExtInst, operands);
    }
  }

  void append(Words &out, std::span<const OperandSpec> specs) {
    for (const OperandSpec &spec : specs)
      for (int i = 0; i < (spec.quantifier == Quantifier::One    ? 1
                           : !full                               ? 0
                           : spec.quantifier == Quantifier::Many ? 2
                                                                 : 1);
           ++i)
        append(out, *spec.kind);
  }

  void append(Words &out, const OperandKind &kind, const Enumerant *chosen = nullptr) {
    if (kind.encoding == Encoding::Id) {
      out.push_back(type + 1);
    } else if (kind.encoding == Encoding::String) {
      appendString(out, "a \"text\"\n\xC3\xA9");
    } else if (kind.encoding == Encoding::Pair) {
      append(out, kind.parts);
    } else if (kind.encoding == Encoding::ValueEnum || kind.encoding == Encoding::BitEnum) {
      chosen = chosen ? chosen : full ? &kind.enumerants.back() : &kind.enumerants.front();
      out.push_back(chosen->value);
      append(out, chosen->parameters);
    } else {
      out.push_back(full ? 0xFFFFFFFF : 1);
    }
  }

  Words finish() const {
    Words words{spv::MagicNumber, 0x10600, 0, next, 0};
    auto add = [&](const Words &part) { words.insert(words.end(), part.begin(), part.end()); };
    add(preamble);
    appendInstruction(words, OpMemoryModel, {0, 1});
    add(names);
    appendInstruction(words, OpTypeVoid, {kVoid});
    appendInstruction(words, OpTypeFunction, {kSignature, kVoid});
    appendInstruction(words, OpTypeInt, {kUint, 32, 0});
    appendInstruction(words, OpConstant, {kUint, kUint + 1, 3});
    appendInstruction(words, OpTypeInt, {kInt, 32, 1});
    appendInstruction(words, OpConstant, {kInt, kInt + 1, 3});
    appendInstruction(words, OpTypeFloat, {kFloat, 32});
    appendInstruction(words, OpConstant, {kFloat, kFloat + 1, 0x7F800001});
    appendInstruction(words, OpTypeBool, {kBool});
    appendInstruction(words, OpConstantTrue, {kBool, kBool + 1});
    appendInstruction(words, OpTypeVector, {kVector, kFloat, 3});
    appendInstruction(words, OpConstantComposite,
                      {kVector, kVector + 1, kFloat + 1, kFloat + 1, kFloat + 1});
    add(declarations);
    appendInstruction(words, OpFunction, {kVoid, kMain, 0, kSignature});
    appendInstruction(words, OpLabel, {kEntry});
    appendInstruction(words, OpFAdd, {kFloat, kTarget, kFloat + 1, kFloat + 1});
    add(body);
    if (!isTerminated)
      appendInstruction(words, OpReturn, {});
    appendInstruction(words, OpFunctionEnd, {});
    return words;
  }

  Words preamble, names, declarations, body;
  bool isTerminated = false;

private:
  Id type;
  bool full;
  Id next = kFirstFree;
};

std::string fault(const ModuleMaker &maker) {
  Words original = maker.finish();
  Result<std::string> text = importModule(original);
  if (!text)
    return text.error().message;
  Result<Words> result = exportModule(*text, "grammar.mlir");
  if (!result)
    return result.error().message;
  Result<std::vector<Difference>> differences = diff(original, *result);
  return differences ? toString(*differences) : differences.error().message;
}

/// Whether an instruction only makes sense in a place or with operands of its own. The tests on
/// assembly and on random programs have those.
bool isStructural(std::string_view name) {
  static const std::set<std::string_view> names{"Function",
                                                "FunctionParameter",
                                                "FunctionEnd",
                                                "Label",
                                                "Phi",
                                                "LoopMerge",
                                                "SelectionMerge",
                                                "Branch",
                                                "BranchConditional",
                                                "Switch",
                                                "ReturnValue",
                                                "Line",
                                                "NoLine",
                                                "ExtInst",
                                                "ExtInstWithForwardRefsKHR",
                                                "ExtInstImport",
                                                "Extension",
                                                "Capability",
                                                "MemoryModel",
                                                "EntryPoint",
                                                "ExecutionMode",
                                                "ExecutionModeId",
                                                "String",
                                                "Source",
                                                "SourceContinued",
                                                "SourceExtension",
                                                "ModuleProcessed",
                                                "Name",
                                                "MemberName",
                                                "TypeForwardPointer",
                                                "SpecConstantOp",
                                                "Variable",
                                                "UntypedVariableKHR"};
  return names.contains(name) || name.ends_with("ContinuedINTEL") || name.starts_with("Graph");
}

TEST(Grammar, EveryInstructionInABlock) {
  for (Id type : kTypes) {
    for (bool full : {false, true}) {
      ModuleMaker maker(type, full);
      for (const InstructionSpec &spec : coreSet().instructions)
        if (spec.role == Role::Other && !isStructural(spec.name) && spec.hasType == spec.hasResult)
          maker.addInstruction(spec, maker.body);
      for (const InstructionSet &set : extendedSets())
        maker.addSet(set);
      EXPECT_EQ(fault(maker), "") << "type " << type << ", full " << full;
    }
  }
}

TEST(Grammar, EveryTerminator) {
  for (const InstructionSpec &spec : coreSet().instructions) {
    if (spec.role != Role::Terminator || isStructural(spec.name))
      continue;
    ModuleMaker maker(kUint, false);
    maker.addInstruction(spec, maker.body);
    maker.isTerminated = true;
    EXPECT_EQ(fault(maker), "") << spec.name;
  }
}

TEST(Grammar, EveryDeclaration) {
  // Their operands must be types, and the corpus has them all.
  const std::set<std::string_view> composed{"TypeVector",   "TypeMatrix",
                                            "TypeImage",    "TypeSampledImage",
                                            "TypeArray",    "TypeRuntimeArray",
                                            "TypeStruct",   "TypePointer",
                                            "TypeFunction", "TypeCooperativeMatrixKHR",
                                            "TypeVoid",     "TypeBool",
                                            "TypeTensorARM"};
  ModuleMaker maker(kUint, true);
  for (const InstructionSpec &spec : coreSet().instructions)
    if (spec.hasResult && !isStructural(spec.name) && !composed.contains(spec.name) &&
        spec.role != Role::Annotation && (spec.role == Role::Constant || !spec.hasType))
      maker.addInstruction(spec, maker.declarations);
  EXPECT_EQ(fault(maker), "");
}

TEST(Grammar, EveryEnumerant) {
  for (bool full : {false, true}) {
    ModuleMaker maker(kUint, full);
    auto addAll = [&](std::string_view name, Words &section, spv::Op opcode, const Words &head) {
      const OperandKind &kind = operandKind(name);
      for (const Enumerant &enumerant : kind.enumerants) {
        // SPIRV-Tools' parser, with which the modules are compared, fails on this kind.
        if (!enumerant.parameters.empty() &&
            enumerant.parameters[0].kind->name == "InitializationModeQualifier")
          continue;
        Words operands = head;
        maker.append(operands, kind, &enumerant);
        appendInstruction(section, opcode, operands);
      }
    };
    addAll("Capability", maker.preamble, OpCapability, {});
    addAll("ExecutionMode", maker.names, OpExecutionMode, {kMain});
    for (Id target : {kMain, kEntry, kTarget, kFloat})
      addAll("Decoration", maker.names, OpDecorate, {target});
    addAll("MemoryAccess", maker.body, OpStore, {kTarget, kTarget});
    addAll("ImageOperands", maker.body, OpImageWrite, {kTarget, kTarget, kTarget});
    EXPECT_EQ(fault(maker), "") << "full " << full;
  }
}

} // namespace
} // namespace spvrt
