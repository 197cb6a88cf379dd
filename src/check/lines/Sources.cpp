#include "check/lines/Sources.h"

#include "glsl/Lines.h"
#include "spirv/binary/Module.h"

namespace spvrt::lines {
namespace {

LineTable linesOfAssembly(const File &file, WordSpan words) {
  std::vector<SourcePosition> places;
  for (size_t line : indexAssembly(file.text).lines)
    places.push_back({0, static_cast<uint32_t>(line)});
  // An instruction that is spelled as numbers has no opcode in the text.
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module || module->instructions().size() != places.size())
    return {};
  return {{file}, std::move(places)};
}

std::string nameOf(const std::string &path) { return path == "-" ? "<stdin>" : path; }

/// Nothing unless the input is GLSL.
std::optional<CompileOptions> optionsThatMade(const Input &input, const InputOptions &options) {
  std::vector<EntryPoint> entries = findEntryPoints(input.words);
  if (input.kind != InputKind::Glsl || entries.empty() || !entries.front().stage)
    return std::nullopt;
  return CompileOptions{.stage = *entries.front().stage,
                        .env = input.rules.env,
                        .entryPoint = options.entryPoint,
                        .includeDirs = options.includeDirs,
                        .defines = options.defines,
                        .preamble = options.preamble};
}

} // namespace

LineTable linesOfGlsl(const File &file, WordSpan words, const CompileOptions &options) {
  Result<glsl::WithLines> compiled = glsl::compileWithLines(file.text, file.name, options);
  if (!compiled)
    return {};
  std::vector<File> files{file};
  for (auto &[name, text] : compiled->included)
    files.push_back({name, std::move(text)});
  return transferLines(readLines(compiled->words, files), compiled->words, words);
}

LineTable linesOfMlir(std::string_view mlir, std::string_view name, const File &file) {
  Result<std::vector<MlirPlace>> ops = locateInstructions(mlir, name);
  if (!ops)
    return {};
  std::vector<File> files{file};
  std::map<std::string_view, uint32_t> numbers{{name, 0}, {"", 0}};
  std::vector<SourcePosition> places;
  for (const MlirPlace &op : *ops) {
    auto [entry, isNew] = numbers.try_emplace(op.file, files.size());
    if (isNew)
      files.push_back({op.file});
    places.push_back({entry->second, op.file.empty() ? 0 : op.line});
  }
  return {std::move(files), std::move(places)};
}

LineTable linesOfInput(const Input &input, const std::string &path, const InputOptions &options) {
  File file{nameOf(path), input.source};
  if (input.kind == InputKind::Assembly)
    return linesOfAssembly(file, input.words);
  if (input.kind == InputKind::Mlir && !(input.source.empty() && input.unlowered.empty()))
    return linesOfMlir(input.source.empty() ? input.unlowered : input.source, file.name, file);
  if (input.kind != InputKind::Glsl)
    return readLines(input.words);
  std::optional<CompileOptions> compile = optionsThatMade(input, options);
  return compile ? linesOfGlsl(file, input.words, *compile) : LineTable();
}

Result<Words> withLineInstructions(const Input &input, const std::string &path,
                                   const InputOptions &options) {
  std::optional<CompileOptions> compile = optionsThatMade(input, options);
  if (!compile)
    return input.words;
  Result<glsl::WithLines> compiled = glsl::compileWithLines(input.source, nameOf(path), *compile);
  if (!compiled)
    return compiled.error();
  return std::move(compiled->words);
}

std::vector<SourceLine> linesOfDifference(const Difference &difference, const LineTable &first,
                                          const LineTable &second) {
  std::vector<SourceLine> lines;
  for (bool isSecond : {false, true})
    for (size_t instruction : {difference.instructions[isSecond], difference.users[isSecond]})
      if (std::optional<SourceLine> line =
              (isSecond ? second : first)
                  .lineOf(instruction, SourceLine::Role::Differs, isSecond)) {
        lines.push_back(std::move(*line));
        break;
      }
  return lines;
}

} // namespace spvrt::lines
