#include "check/subjects/Forms.h"

#include "spvrt/Spirv.h"
#include "support/Files.h"
#include "support/Format.h"

namespace spvrt {
namespace {

namespace fs = std::filesystem;

std::string assemblyOf(WordSpan words) {
  Result<std::string> text = disassemble(words);
  return text ? *text : "";
}

std::string_view languageOf(InputKind kind) {
  if (kind == InputKind::Glsl)
    return "GLSL";
  return kind == InputKind::Mlir ? "MLIR" : "Source";
}

} // namespace

Result<> Forms::save(const fs::path &folder) const {
  std::error_code ignored; // Writing reports it.
  fs::create_directories(folder, ignored);
  auto put = [&](const std::string &name, std::string_view bytes) -> Result<> {
    if (!bytes.empty())
      return writeFile(folder / name, bytes);
    fs::remove(folder / name, ignored);
    return {};
  };
  auto putModule = [&](const std::string &stem, WordSpan words) -> Result<> {
    SPVRT_TRY(put(stem + ".spv", asBytes(words)));
    return put(stem + ".spvasm", assemblyOf(words));
  };
  SPVRT_TRY(put("source.glsl", input.kind == InputKind::Glsl ? input.source : ""));
  SPVRT_TRY(putModule("input", input.words));
  SPVRT_TRY(put("module.mlir", mlir.mlir));
  SPVRT_TRY(put("passed.mlir", mlir.passed));
  SPVRT_TRY(put("lifted.mlir", mlir.lifted));
  SPVRT_TRY(put("lifted-passed.mlir", mlir.liftedPassed));
  SPVRT_TRY(put("cpu.ll", llvmIr));
  SPVRT_TRY(put("cpu.cpp", cpp));
  SPVRT_TRY(putModule("output", mlir.words));
  for (size_t i = 0; i < std::max<size_t>(1, glsl.size()); ++i) {
    const GlslLeg &leg = i < glsl.size() ? glsl[i] : GlslLeg();
    std::string number = i == 0 ? "" : formatted("-{}", i + 1);
    SPVRT_TRY(put(glslFileName(i), leg.glsl));
    SPVRT_TRY(putModule("recompiled" + number, leg.words));
  }
  return {};
}

std::vector<report::Stage> Forms::forReport(const std::string &path,
                                            const std::string &secondPath) const {
  std::vector<report::Stage> result;
  auto add = [&](std::string title, std::string text, bool isFinalGlsl = false) {
    if (!text.empty())
      result.push_back({std::move(title), "text/plain", std::move(text), isFinalGlsl});
  };
  auto addSource = [&](const Input &own, std::string_view which, const std::string &file) {
    if (!own.source.empty())
      result.push_back({.title = formatted("{}, {}", languageOf(own.kind), which),
                        .mediaType = "text/plain",
                        .content = own.source,
                        .file = name.empty() && file != "-" ? file : ""});
  };
  addSource(input, "in", path);
  if (second)
    addSource(*second, "second version", secondPath);
  add("SPIR-V, in", assemblyOf(input.words));
  add("MLIR", mlir.mlir);
  add("MLIR, after the passes", mlir.passed);
  add("MLIR, in SCF", mlir.lifted);
  add("MLIR, in SCF, after the passes", mlir.liftedPassed);
  add(second ? "SPIR-V, second version" : "SPIR-V, out", assemblyOf(mlir.words));
  for (const GlslLeg &leg : glsl)
    add(&leg == glsl.data() ? "GLSL, out" : "GLSL, out: " + leg.entryPoint.name, leg.glsl,
        &leg == glsl.data());
  return result;
}

} // namespace spvrt
