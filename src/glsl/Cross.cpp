#include "glsl/Cross.h"

#include "support/Text.h"

#define SPV_ENABLE_UTILITY_CODE
#include <spirv_glsl.hpp>

#include <algorithm>
#include <map>

namespace spvrt::glsl {
namespace {

using namespace spirv_cross;

/// Stands in the text for the helper functions, which are known only at the end.
constexpr std::string_view kHelpersMark = "\1";

struct Arithmetic {
  const char *name;
  /// In terms of the parameters `a` and `b`.
  const char *expression;
};

const std::map<uint32_t, Arithmetic> kArithmetic = {
    {spv::OpFAdd, {"Add", "a + b"}},
    {spv::OpFSub, {"Sub", "a - b"}},
    {spv::OpFMul, {"Mul", "a * b"}},
    {spv::OpFDiv, {"Div", "a / b"}},
    {spv::OpFMod, {"Mod", "mod(a, b)"}},
    {spv::OpFNegate, {"Negate", "-a"}},
    {spv::OpDot, {"Dot", "dot(a, b)"}},
    {spv::OpVectorTimesScalar, {"Mul", "a * b"}},
    {spv::OpMatrixTimesScalar, {"Mul", "a * b"}},
    {spv::OpVectorTimesMatrix, {"Mul", "a * b"}},
    {spv::OpMatrixTimesVector, {"Mul", "a * b"}},
    {spv::OpMatrixTimesMatrix, {"Mul", "a * b"}},
};

/// Whether GLSL has the instruction only for some operands, scopes or storage classes.
bool mayBeRefused(uint32_t opcode) {
  return (opcode >= spv::OpImageSampleImplicitLod && opcode <= spv::OpImageDrefGather) ||
         (opcode >= spv::OpImageSparseSampleImplicitLod &&
          opcode <= spv::OpImageSparseDrefGather) ||
         (opcode >= spv::OpGroupNonUniformElect && opcode <= spv::OpGroupNonUniformQuadSwap) ||
         opcode == spv::OpPtrAccessChain || opcode == spv::OpConvertPtrToU ||
         opcode == spv::OpConvertUToPtr || opcode == spv::OpReadClockKHR;
}

// NOLINTBEGIN(readability-identifier-naming): SPIRV-Cross's names are overridden.
class ExactCompiler : public CompilerGLSL {
public:
  ExactCompiler(Words words, const Directions &directions)
      : CompilerGLSL(std::move(words)), directions(directions) {}

  std::string run(const EntryPoint &entryPoint) {
    set_entry_point(entryPoint.name, static_cast<spv::ExecutionModel>(entryPoint.model));
    options.version = directions.version;
    options.es = false;
    options.vulkan_semantics = true;
    // Otherwise it adds qualifiers and calls that the module does not have.
    options.enable_storage_image_qualifier_deduction = false;
    options.enable_row_major_load_workaround = false;
    options.force_recompile_max_debug_iterations = 32;
    if (ir.addressing_model == spv::AddressingModelLogical &&
        get_entry_points_and_stages().size() > 1)
      set_enabled_interface_variables(get_active_interface_variables());
    forced_temporaries.insert(directions.temporaries.begin(), directions.temporaries.end());
    for (const std::string &extension : directions.extensions)
      require_extension(extension);
    auto isIntrinsic = [](const std::string &line) { return line.starts_with("spirv_"); };
    if (!directions.verbatim.empty() || std::ranges::any_of(directions.declarations, isIntrinsic))
      require_extension("GL_EXT_spirv_intrinsics");

    // Buffer references are declared ahead of each other, but not of the structs that hold them.
    std::string compiled = compile();
    std::string text, prelude;
    for (std::string_view line : splitLines(compiled)) {
      bool isForward = line.starts_with("layout(buffer_reference) buffer ") && line.ends_with(';');
      (isForward ? prelude : text).append(line) += '\n';
    }
    for (const std::string &helper : helpers)
      prelude += helper + "\n\n";
    return text.replace(text.find(kHelpersMark), kHelpersMark.size(), prelude);
  }

  /// SPIRV-Cross has one kind of exception, for what GLSL cannot say and for its own faults. They
  /// are told apart by what it was doing: it refuses declarations and `mayBeRefused` instructions.
  bool isChoosingSpelling = false;

private:
  /// A phi that another loop reads in its continue block may be taken for the counter of that loop,
  /// and would no longer be updated where it was defined.
  void releaseFalseCounters() {
    ir.for_each_typed_id<SPIRBlock>([&](uint32_t, SPIRBlock &header) {
      auto isFalse = [&](VariableID id) {
        SPIRVariable &variable = get<SPIRVariable>(id);
        if (variable.phi_variable &&
            std::ranges::none_of(header.phi_variables, [&](const SPIRBlock::Phi &phi) {
              return phi.function_variable == id;
            }))
          variable.loop_variable = false;
        return !variable.loop_variable;
      };
      auto &counters = header.loop_variables;
      counters.erase(std::remove_if(counters.begin(), counters.end(), isFalse), counters.end());
    });
  }

  /// The first hook after the analysis of variables.
  void emit_header() override {
    isChoosingSpelling = true;
    releaseFalseCounters();
    CompilerGLSL::emit_header();
    for (const std::string &declaration : directions.declarations)
      statement(declaration);
    if (!directions.declarations.empty())
      statement("");
    buffer << std::string(kHelpersMark);
  }

  void emit_function_prototype(SPIRFunction &function, const Bitset &flags) override {
    CompilerGLSL::emit_function_prototype(function, flags);
    isChoosingSpelling = false;
  }

  std::string builtin_to_glsl(spv::BuiltIn builtIn, spv::StorageClass storage) override {
    auto found = directions.builtIns.find(builtIn);
    return found == directions.builtIns.end() ? CompilerGLSL::builtin_to_glsl(builtIn, storage)
                                              : found->second;
  }

  std::string to_function_args(const TextureFunctionArguments &args, bool *forward) override {
    std::string text = CompilerGLSL::to_function_args(args, forward);
    const SPIRType::ImageType &image = args.base.imgtype->image;
    if (args.dref != 0 && (args.bias != 0 || args.lod != 0) && image.arrayed &&
        image.dim != spv::Dim1D)
      require_extension_internal("GL_EXT_texture_shadow_lod");
    // A 1D shadow lookup takes its reference from the third component, not from the second.
    size_t at = text.find(", vec2(");
    if (args.dref != 0 && image.dim == spv::Dim1D && !image.arrayed && !args.base.is_proj &&
        at != std::string::npos) {
      text.replace(at, 6, ", vec3");
      size_t comma = at + 7;
      for (int depth = 0; comma < text.size() && (depth > 0 || text[comma] != ','); ++comma)
        depth += (text[comma] == '(') - (text[comma] == ')');
      text.insert(comma, ", 0.0");
    }
    return text;
  }

  void emit_instruction(const Instruction &instruction) override {
    std::span<const uint32_t> words(stream(instruction), instruction.length);
    bool hasResult = false;
    bool hasType = false;
    spv::HasResultAndType(static_cast<spv::Op>(instruction.op), &hasResult, &hasType);
    isChoosingSpelling = mayBeRefused(instruction.op);
    auto arithmetic = kArithmetic.find(instruction.op);
    if (hasType && directions.verbatim.contains(words[1]))
      emitVerbatim(instruction.op, words);
    else if (arithmetic != kArithmetic.end() &&
             has_decoration(words[1], spv::DecorationNoContraction))
      emitPrecise(arithmetic->second, words);
    else
      CompilerGLSL::emit_instruction(instruction);
    isChoosingSpelling = false;
  }

  /// `precise` spreads to all that feeds a variable, but not through a call. So a function for each
  /// operation marks exactly the instructions that were marked.
  void emitPrecise(const Arithmetic &arithmetic, std::span<const uint32_t> words) {
    std::string name = std::string("spvPrecise") + arithmetic.name;
    std::string type = type_to_glsl(get<SPIRType>(words[0]));
    helpers.insert(type + " " + name + parametersFor(words.subspan(2), 0) + "\n{\n    precise " +
                   type + " result = " + arithmetic.expression + ";\n    return result;\n}");
    emitCall(name, words[0], words[1], words.subspan(2), {});
  }

  void emitVerbatim(uint32_t opcode, std::span<const uint32_t> words) {
    bool isExtended = opcode == spv::OpExtInst;
    std::string number = std::to_string(isExtended ? words[3] : opcode);
    const Intrinsic &intrinsic = directions.verbatim.at(words[1]);
    std::span<const uint32_t> operands =
        words.first(words.size() - intrinsic.literals).subspan(isExtended ? 4 : 2);
    std::string type = type_to_glsl(get<SPIRType>(words[0]));
    std::string name = (isExtended ? "spvStd450Op" : "spvOp") + number + "_" + type;
    helpers.insert("spirv_instruction(" + intrinsic.requirements +
                   (isExtended ? "set = \"GLSL.std.450\", " : "") + "id = " + number + ")\n" +
                   type + " " + name + parametersFor(operands, intrinsic.literals) + ";");
    emitCall(name, words[0], words[1], operands, words.last(intrinsic.literals));
  }

  std::string parametersFor(std::span<const uint32_t> operands, size_t literals) {
    std::string list;
    char name = 'a';
    for (uint32_t operand : operands)
      list += (list.empty() ? "" : ", ") + type_to_glsl(expression_type(operand)) + " " + name++;
    for (size_t i = 0; i < literals; ++i)
      list += std::string(", spirv_literal int ") + name++;
    return "(" + list + ")";
  }

  void emitCall(const std::string &name, uint32_t type, uint32_t id,
                std::span<const uint32_t> operands, std::span<const uint32_t> literals) {
    std::string list;
    bool forward = true;
    for (uint32_t operand : operands) {
      forward = forward && should_forward(operand);
      list += (list.empty() ? "" : ", ") + to_unpacked_expression(operand);
    }
    for (uint32_t literal : literals)
      list += ", " + std::to_string(literal);
    emit_op(type, id, name + "(" + list + ")", forward);
    for (uint32_t operand : operands)
      inherit_expression_dependencies(id, operand);
  }

  const Directions &directions;
  std::set<std::string> helpers;
};
// NOLINTEND(readability-identifier-naming)

} // namespace

Result<std::string> runCross(Words words, const EntryPoint &entryPoint,
                             const Directions &directions) {
  std::optional<ExactCompiler> compiler;
  try {
    return compiler.emplace(std::move(words), directions).run(entryPoint);
  } catch (const std::exception &error) {
    return Error{compiler && compiler->isChoosingSpelling ? ErrorKind::Unsupported
                                                          : ErrorKind::InvalidInput,
                 error.what() + ("\n" + (compiler ? compiler->get_partial_source() : ""))};
  }
}

} // namespace spvrt::glsl
