#include "spirv/lines/LineTable.h"

#include "spirv/binary/Writer.h"
#include "spirv/edit/Editor.h"
#include "support/Text.h"

#include <algorithm>
#include <charconv>

namespace spvrt::lines {
namespace {

using binary::Id;
using binary::Instruction;
using spv::Op;

bool isLine(const Instruction &instruction) {
  return instruction.opcode() == Op::OpLine || instruction.opcode() == Op::OpNoLine;
}

/// The text of a file with each line where the `#line` directives in it say. Compilers count by
/// them, and glslang adds one of its own.
std::string applyLineDirectives(std::string_view text, std::string_view name) {
  constexpr size_t kMostLines = 1 << 20;
  std::vector<std::string_view> lines;
  size_t next = 1;
  bool isOwn = true;
  for (std::string_view line : splitLines(text)) {
    std::string_view rest = trim(line);
    if (rest.starts_with('#') && (rest = trim(rest.substr(1))).starts_with("line")) {
      rest = trim(rest.substr(4));
      if (std::from_chars(rest.begin(), rest.end(), next).ec != std::errc())
        break;
      if (size_t quote = rest.find('"'); quote != std::string_view::npos)
        isOwn = rest.substr(quote + 1, rest.rfind('"') - quote - 1) == name;
    } else if (size_t number = next++; isOwn && number - 1 < kMostLines) {
      lines.resize(std::max(lines.size(), number));
      lines[number - 1] = line;
    }
  }
  std::string result;
  for (std::string_view line : lines)
    result.append(line).push_back('\n');
  return result;
}

class Reader {
public:
  explicit Reader(const binary::Module &module) : module(module) {
    for (const Instruction &instruction : module.instructions()) {
      visit(instruction);
      places.push_back(line.line != 0 ? line : debugLine);
      if (instruction.spec->role == binary::Role::Terminator)
        line = debugLine = {};
    }
  }

  std::vector<File> files;
  std::vector<SourcePosition> places;

private:
  std::string_view stringOf(Id id) const {
    const Instruction *string = module.definition(id);
    return string && string->opcode() == Op::OpString ? string->string(0) : "";
  }

  uint32_t fileNamed(Id string) {
    auto [entry, isNew] = numbers.try_emplace(stringOf(string), files.size());
    if (isNew)
      files.push_back({std::string(entry->first)});
    return entry->second;
  }

  /// Both kinds of debug information may hold the same file.
  void beginText(uint32_t file, std::string_view text) {
    continued = files[file].text.empty() ? std::optional(file) : std::nullopt;
    continueText(text);
  }

  void continueText(std::string_view text) {
    if (continued)
      files[*continued].text += text;
  }

  void visit(const Instruction &instruction) {
    Op op = instruction.opcode();
    if (op == Op::OpLine)
      line = {fileNamed(instruction.operand(0)), instruction.operand(1)};
    else if (op == Op::OpNoLine)
      line = {};
    else if (op == Op::OpSource && instruction.operands.size() > 3)
      beginText(fileNamed(instruction.operand(2)), instruction.string(3));
    else if (op == Op::OpSourceContinued)
      continueText(instruction.string(0));
    else if (instruction.isExtInst())
      if (const Instruction &set = *module.definition(instruction.operand(0));
          set.opcode() == Op::OpExtInstImport &&
          set.string(0).starts_with("NonSemantic.Shader.DebugInfo."))
        visitDebugInfo(instruction);
  }

  void visitDebugInfo(const Instruction &instruction) {
    enum : uint8_t { Source = 35, SourceContinued = 102, Line = 103, NoLine = 104 };
    size_t count = instruction.operands.size();
    uint32_t which = instruction.operand(1);
    if (which == Source && count > 2) {
      uint32_t file = debugSources[instruction.result] = fileNamed(instruction.operand(2));
      beginText(file, count > 3 ? stringOf(instruction.operand(3)) : "");
    } else if (which == SourceContinued && count > 2) {
      continueText(stringOf(instruction.operand(2)));
    } else if (which == Line && count > 3 && debugSources.contains(instruction.operand(2))) {
      const Instruction *number = module.definition(instruction.operand(3));
      debugLine = {debugSources[instruction.operand(2)],
                   number && number->opcode() == Op::OpConstant ? number->operand(0) : 0};
    } else if (which == NoLine) {
      debugLine = {};
    }
  }

  const binary::Module &module;
  std::map<std::string_view, uint32_t> numbers;
  std::map<Id, uint32_t> debugSources;
  std::optional<uint32_t> continued;
  SourcePosition line, debugLine;
};

/// The instructions of a module's functions, without their lines.
std::vector<const Instruction *> codeOf(const binary::Module &module) {
  std::vector<const Instruction *> code;
  for (const Instruction &instruction : module.instructions())
    if ((!code.empty() || instruction.opcode() == Op::OpFunction) && !isLine(instruction))
      code.push_back(&instruction);
  return code;
}

} // namespace

LineTable::LineTable(std::vector<File> files, std::vector<SourcePosition> places)
    : sources(std::move(files)), byInstruction(std::move(places)) {
  for (const File &file : sources) {
    std::vector<size_t> &own = starts.emplace_back();
    for (std::string_view line : splitLines(file.text))
      own.push_back(line.data() - file.text.data());
  }
}

std::string_view LineTable::textAt(SourcePosition place) const {
  if (place.line == 0 || place.line > starts[place.file].size())
    return {};
  std::string_view text = sources[place.file].text;
  return trim(firstLine(text.substr(starts[place.file][place.line - 1])));
}

std::optional<SourceLine> LineTable::lineOf(size_t instruction, SourceLine::Role role,
                                            bool isInSecondVersion) const {
  constexpr size_t kLongestText = 200; // A minified shader is one line.
  SourcePosition place = placeOf(instruction);
  if (place.line == 0)
    return std::nullopt;
  std::string_view text = textAt(place);
  return SourceLine{.role = role,
                    .isInSecondVersion = isInSecondVersion,
                    .file = sources[place.file].name,
                    .number = place.line,
                    .text = std::string(text.substr(0, kLongestText)) +
                            (text.size() > kLongestText ? "..." : ""),
                    .isGenerated = sources[place.file].isGenerated};
}

LineTable readLines(WordSpan words, std::span<const File> known) {
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    return {};
  Reader reader(*module);
  for (File &file : reader.files)
    if (auto found = std::ranges::find(known, file.name, &File::name); found != known.end())
      file = *found;
    else
      file.text = applyLineDirectives(file.text, file.name);
  for (SourcePosition &place : reader.places)
    if (place.line != 0 && reader.files[place.file].name.empty())
      place = {};
  return {std::move(reader.files), std::move(reader.places)};
}

LineTable transferLines(const LineTable &table, WordSpan from, WordSpan to) {
  Result<binary::Module> source = binary::Module::parse(from), target = binary::Module::parse(to);
  if (!source || !target)
    return {};
  std::vector<const Instruction *> known = codeOf(*source), wanted = codeOf(*target);
  if (!std::ranges::equal(known, wanted, {}, &Instruction::opcode, &Instruction::opcode))
    return {};
  std::vector<SourcePosition> places(target->instructions().size());
  for (size_t at = 0; at < known.size(); ++at)
    places[wanted[at] - target->instructions().data()] =
        table.placeOf(known[at] - source->instructions().data() + 1);
  return {table.files(), std::move(places)};
}

Words writeLines(const LineTable &table, WordSpan words) {
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    return {words.begin(), words.end()};
  edit::Editor editor(*module);
  editor.code.remove_if([](const edit::Inst &inst) {
    return inst.opcode == Op::OpLine || inst.opcode == Op::OpNoLine;
  });
  std::vector<Id> names;
  for (const File &file : table.files()) {
    Words name;
    binary::appendString(name, file.name);
    names.push_back(editor.declare(Op::OpString, 0, name));
  }
  SourcePosition current;
  Op last = Op::OpNop;
  for (const Instruction *instruction : codeOf(*module)) {
    editor.cursor = editor.positionOf(*instruction);
    Op op = instruction->opcode();
    // Nothing may stand between a merge instruction and its branch, or between two blocks.
    bool hasRoom = last != Op::OpSelectionMerge && last != Op::OpLoopMerge && op != Op::OpLabel &&
                   op != Op::OpFunctionEnd;
    if (SourcePosition place = table.placeOf(editor.cursor->origin); hasRoom && place != current) {
      if (place.line == 0)
        editor.emit(Op::OpNoLine);
      else
        editor.emit(Op::OpLine, {names[place.file], place.line, 0});
      current = place;
    }
    if (instruction->spec->role == binary::Role::Terminator)
      current = {};
    last = op;
  }
  return editor.words();
}

} // namespace spvrt::lines
