#include "check/subjects/Legs.h"

#include "check/input/Rules.h"
#include "prove/interface/Interface.h"
#include "spirv/binary/Module.h"
#include "support/Format.h"
#include "support/Text.h"

#include <set>

namespace spvrt {
namespace {

/// The first error, with the line of `glsl` that it is about.
std::string withLine(std::string_view message, std::string_view glsl) {
  std::string_view place = splitDiagnostic(message).place;
  std::vector<std::string_view> lines = splitLines(glsl);
  size_t number =
      std::strtoul(std::string(place.substr(place.rfind(':') + 1)).c_str(), nullptr, 10);
  if (number == 0 || number > lines.size())
    return std::string(message);
  return formatted("{}\n{} | {}", firstLine(message), number, trim(lines[number - 1]));
}

/// The kinds of decoration and execution mode that a module has.
std::set<std::string> annotationsOf(WordSpan words) {
  std::set<std::string> names;
  if (Result<binary::Module> module = binary::Module::parse(words))
    for (const binary::Instruction &instruction : module->instructions())
      for (size_t at = 0; at < instruction.operands.size(); ++at)
        if (const binary::OperandKind &kind = *instruction.operands[at].kind;
            kind.name == "Decoration" || kind.name == "ExecutionMode")
          names.emplace(kind.find(instruction.operand(at))->name);
  // Versions of SPIR-V differ in which of two spellings they want.
  for (const char *spelling : {"LocalSize", "LocalSizeId", "Block", "BufferBlock"})
    names.erase(spelling);
  return names;
}

/// Whether the recompiled GLSL is the same shader in all that a run cannot show.
Verdict judgeRecompiled(WordSpan original, WordSpan recompiled, const EntryPoint &entryPoint) {
  auto changes = interface::compare(original, recompiled, entryPoint.name, interface::Host::Stays);
  if (!changes)
    return Verdict::fail(Kind::InvalidGlsl, changes.error().message);
  Verdict verdict = Verdict::pass();
  std::string text;
  // glslang hands the precision of an operation down to operands that have none of their own.
  for (const interface::Change &change : *changes)
    if (change.effect == interface::Change::Effect::MoreRelaxed)
      verdict.evidence.notes.push_back("in the GLSL, " + change.what);
    else
      text += (text.empty() ? "" : "\n") + change.what;
  if (!text.empty())
    return Verdict::skipped(Kind::Unsupported,
                            changes->front().effect == interface::Change::Effect::NotCompared
                                ? text
                                : "the GLSL would change the shader: " + text);
  std::set<std::string> kept = annotationsOf(recompiled);
  for (const std::string &name : annotationsOf(original))
    if (!kept.contains(name))
      text += (text.empty() ? "" : ", ") + name;
  if (!text.empty())
    verdict.evidence.notes.push_back("left out as needless, or said otherwise: " + text);
  return verdict;
}

/// GLSL may need a newer Vulkan than the module did, for the extensions that SPIRV-Cross picks.
Result<Words> recompile(const std::string &glsl, const std::string &name,
                        const EntryPoint &entryPoint, ValidateOptions rules,
                        const OnActivity &onActivity) {
  rules.scalarBlockLayout |= glsl.find("GL_EXT_scalar_block_layout") != std::string::npos;
  Error failure;
  int oldest = rules.env.vulkanMinor;
  for (const TargetEnv &env : vulkanEnvsFor(rules.env.spirv)) {
    if (env.vulkanMinor < oldest)
      continue;
    rules.env = env;
    announce(onActivity, "glslang");
    Result<Words> words = compileGlsl(glsl, name,
                                      {.stage = *entryPoint.stage,
                                       .env = env,
                                       .entryPoint = entryPoint.name,
                                       .otherDialects = false});
    if (!words) {
      failure.message = "the GLSL does not compile: " + withLine(words.error().message, glsl);
      continue;
    }
    announce(onActivity, "spirv-val");
    Result<> valid = validate(*words, rules);
    if (valid)
      return words;
    failure.message = "the GLSL compiles to a module that is " + valid.error().message;
  }
  return failure;
}

} // namespace

std::string glslFileName(size_t index) {
  return index == 0 ? "output.glsl" : formatted("output-{}.glsl", index + 1);
}

GlslLeg throughGlsl(WordSpan words, const ValidateOptions &rules, const EntryPoint &entryPoint,
                    size_t index, const OnActivity &onActivity) {
  GlslLeg leg{entryPoint};
  if (!rules.env.isVulkan() && isForOpenGl(words)) {
    leg.verdict = Verdict::skipped(Kind::Unsupported,
                                   "it is SPIR-V for OpenGL, and only Vulkan's GLSL is given back");
    return leg;
  }
  announce(onActivity, "SPIRV-Cross");
  Result<std::string> glsl = emitGlsl(words, entryPoint);
  if (!glsl) {
    const auto &[kind, message] = glsl.error();
    leg.verdict = kind == ErrorKind::Unsupported ? Verdict::skipped(Kind::Unsupported, message)
                                                 : Verdict::fail(Kind::GlslNotEmitted, message);
    return leg;
  }
  leg.glsl = std::move(*glsl);
  Result<Words> compiled = recompile(leg.glsl, glslFileName(index), entryPoint, rules, onActivity);
  if (!compiled) {
    leg.verdict = Verdict::fail(Kind::InvalidGlsl, compiled.error().message);
    return leg;
  }
  leg.words = std::move(*compiled);
  announce(onActivity, "the comparison of interfaces");
  leg.verdict = judgeRecompiled(words, leg.words, entryPoint);
  return leg;
}

Verdict failureOf(const Error &error, Kind kind) {
  bool isUsage = error.kind == ErrorKind::Usage || error.kind == ErrorKind::System;
  return Verdict::fail(isUsage ? Kind::UsageError : kind, error.message);
}

} // namespace spvrt
