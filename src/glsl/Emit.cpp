#include "spvrt/Glsl.h"

#include "glsl/prepare/Prepare.h"
#include "support/Text.h"

#include <algorithm>
#include <charconv>

namespace spvrt {
namespace {

using spv::Op;

std::optional<ShaderStage> stageOf(spv::ExecutionModel model) {
  using enum spv::ExecutionModel;
  static const std::map<spv::ExecutionModel, ShaderStage> stages = {
      {Vertex, ShaderStage::Vertex},
      {TessellationControl, ShaderStage::TessControl},
      {TessellationEvaluation, ShaderStage::TessEvaluation},
      {Geometry, ShaderStage::Geometry},
      {Fragment, ShaderStage::Fragment},
      {GLCompute, ShaderStage::Compute},
      {TaskNV, ShaderStage::Task},
      {TaskEXT, ShaderStage::Task},
      {MeshNV, ShaderStage::Mesh},
      {MeshEXT, ShaderStage::Mesh},
      {RayGenerationKHR, ShaderStage::RayGeneration},
      {IntersectionKHR, ShaderStage::Intersection},
      {AnyHitKHR, ShaderStage::AnyHit},
      {ClosestHitKHR, ShaderStage::ClosestHit},
      {MissKHR, ShaderStage::Miss},
      {CallableKHR, ShaderStage::Callable}};
  auto found = stages.find(model);
  return found == stages.end() ? std::nullopt : std::optional(found->second);
}

Error declined(const std::string &reason) { return {ErrorKind::Unsupported, reason}; }

uint32_t numberAt(std::string_view text) {
  uint32_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// Finds the names and comments that SPIRV-Cross writes in place of what it does not know.
Result<> checkComplete(std::string_view text) {
  constexpr std::string_view kUnknownBuiltIn = "gl_BuiltIn_";
  if (size_t at = text.find(kUnknownBuiltIn); at != std::string_view::npos)
    if (const binary::Enumerant *builtIn =
            binary::operandKind("BuiltIn").find(numberAt(text.substr(at + kUnknownBuiltIn.size()))))
      return declined("SPIRV-Cross does not implement the built-in " + std::string(builtIn->name));

  constexpr std::string_view kMark = "// unimplemented ";
  size_t at = text.find(kMark);
  if (at == std::string_view::npos)
    return {};
  std::string what(firstLine(text.substr(at + kMark.size())));
  uint32_t opcode = what.starts_with("op ") ? numberAt(what.substr(3)) : 0;
  if (const binary::InstructionSpec *spec = binary::coreSet().find(opcode); spec && opcode != 0)
    what = "Op" + std::string(spec->name);
  return declined("SPIRV-Cross does not implement " + what);
}

Error explain(const Error &error) {
  if (Result<> complete = checkComplete(error.message); !complete)
    return complete.error();
  std::string message(firstLine(error.message));
  if (error.kind == ErrorKind::Unsupported)
    return declined("SPIRV-Cross declines: " + message);
  return {ErrorKind::InvalidInput, "SPIRV-Cross failed: " + message};
}

} // namespace

std::vector<EntryPoint> findEntryPoints(WordSpan words) {
  std::vector<EntryPoint> result;
  if (Result<binary::Module> module = binary::Module::parse(words))
    for (const binary::Instruction &instruction : module->instructions())
      if (instruction.opcode() == Op::OpEntryPoint)
        result.push_back({std::string(instruction.string(2)), instruction.operand(0),
                          stageOf(static_cast<spv::ExecutionModel>(instruction.operand(0)))});
  return result;
}

Result<std::string> emitGlsl(WordSpan words, const EntryPoint &entryPoint) {
  if (!entryPoint.stage)
    return declined("GLSL has no stage for this execution model");
  std::optional<model::Module> module;
  try {
    module.emplace(words);
  } catch (const model::Unsupported &unparsed) {
    return Error{ErrorKind::InvalidInput, unparsed.what()};
  }
  const model::Instruction *declaration = glsl::findDeclaration(*module, entryPoint);
  if (!declaration)
    return Error{ErrorKind::InvalidInput,
                 "the module has no entry point '" + entryPoint.name + "'"};
  glsl::PreparedModule editor(model::Entry(*module, *declaration));
  SPVRT_TRY(glsl::prepare(editor));

  // GLSL without the module's names shows which identifiers those must keep clear of.
  std::vector<glsl::Inst> names = glsl::takeNames(editor);
  Result<std::string> text = glsl::runCross(editor.words(), entryPoint, editor.directions);
  if (!text)
    return explain(text.error());
  SPVRT_TRY(checkComplete(*text));
  if (names.empty())
    return text;
  glsl::restoreNames(editor, std::move(names), *text);
  text = glsl::runCross(editor.words(), entryPoint, editor.directions);
  return text ? text : explain(text.error());
}

} // namespace spvrt
