#include "check/checks/Graphs.h"

#include "spirv/binary/Module.h"
#include "spirv/explain/Explain.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt {
namespace {

/// These keep a block narrow enough for the screen of a phone.
constexpr size_t kMostLinesInBlock = 4, kMostBytesInLine = 34;

std::string shortened(std::string_view text) {
  if (text.size() <= kMostBytesInLine)
    return std::string(text);
  size_t end = kMostBytesInLine;
  while (end > 0 && (text[end] & 0xC0) == 0x80) // A UTF-8 sequence stays whole.
    --end;
  return formatted("{}...", text.substr(0, end));
}

/// A line outside the shader's first file also has the name of its file.
std::vector<std::string> quote(const std::vector<lines::SourcePosition> &places,
                               const lines::LineTable &table) {
  std::vector<std::string> result;
  for (lines::SourcePosition place :
       std::span(places).first(std::min(places.size(), kMostLinesInBlock))) {
    std::string file = std::filesystem::path(table.files()[place.file].name).filename();
    result.push_back(formatted("{}{}: {}", place.file == 0 ? "" : file + ":", place.line,
                               shortened(table.textAt(place))));
  }
  if (places.size() > result.size())
    result.push_back("and " + counted(places.size() - result.size(), "more line"));
  return result;
}

/// The distinct lines of each block, by the id of its label.
std::map<uint32_t, std::vector<lines::SourcePosition>>
placesByBlock(WordSpan words, const lines::LineTable &table) {
  std::map<uint32_t, std::vector<lines::SourcePosition>> result;
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    return result;
  std::vector<lines::SourcePosition> *own = nullptr;
  size_t number = 0;
  for (const binary::Instruction &instruction : module->instructions()) {
    lines::SourcePosition place = table.placeOf(++number);
    if (instruction.opcode() == spv::Op::OpLabel)
      own = &result[instruction.result];
    else if (instruction.opcode() == spv::Op::OpFunctionEnd)
      own = nullptr;
    else if (own && instruction.opcode() != spv::Op::OpVariable && place.line != 0 &&
             std::ranges::find(*own, place) == own->end())
      own->push_back(place);
  }
  return result;
}

std::optional<report::Stage> draw(std::string title, WordSpan words, const Origin &origin) {
  constexpr size_t kMostBlocks = 400;
  constexpr double kLayoutSeconds = 10;
  Result<Explanation> explanation = explainControlFlow(words, origin);
  if (!explanation || explanation->blocks < 2)
    return std::nullopt;
  Result<std::string> svg =
      explanation->blocks > kMostBlocks
          ? Error{ErrorKind::Unsupported, "Too large for this page; see 'spv-roundtrip cfg'."}
          : renderGraph(explanation->dot, "svg", kLayoutSeconds);
  if (!svg)
    return report::Stage{std::move(title), "text/plain",
                         svg.error().message + "\n" + explanation->tree};
  return report::Stage{std::move(title), "image/svg+xml", std::move(*svg)};
}

/// For each version, whether each block ran on the device, or else on the simulator.
std::array<std::map<uint32_t, bool>, 2> coverageOf(const Walk &walk) {
  // The blocks of a script's shaders are not told apart.
  if (!walk.subject->has(Subject::Trait::Expectations))
    for (std::string_view check : {"run", "simulation"})
      if (const Verdict *verdict = walk.verdictOf(check);
          verdict && !verdict->evidence.blocks[0].empty())
        return verdict->evidence.blocks;
  return {};
}

} // namespace

std::vector<report::Stage> drawControlFlow(const Forms &shader, const FoundLines &found,
                                           const Walk &walk) {
  std::array<std::map<uint32_t, bool>, 2> coverage = coverageOf(walk);
  std::vector<report::Stage> graphs;
  auto add = [&](bool isSecond, std::string title, WordSpan words, std::string_view assembly) {
    Origin origin{.assembly = assembly};
    if (found.tableOf) {
      const lines::LineTable &table = found.tableOf(isSecond);
      for (const auto &[label, places] : placesByBlock(words, table))
        origin.blockNotes[label].sourceLines = quote(places, table);
    }
    for (auto [label, wasEntered] : coverage[isSecond])
      origin.blockNotes[label].neverRan = !wasEntered;
    if (std::optional<report::Stage> graph = draw(std::move(title), words, origin))
      graphs.push_back(std::move(*graph));
  };
  add(false, "Control flow, original version", shader.input.words, shader.input.assembly());
  // A second version that is the same program has no coverage of its own.
  if (shader.second && (coverage[0].empty() || !coverage[1].empty()))
    add(true, "Control flow, second version", shader.mlir.words, shader.second->assembly());
  else if (!coverage[1].empty())
    add(true, "Control flow, after the round trip", shader.mlir.words, {});
  return graphs;
}

} // namespace spvrt
