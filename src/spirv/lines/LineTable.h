#pragma once

#include "spvrt/Verdict.h"

// From which line of which file each instruction of a module comes. The table lies beside the
// module, which need not hold any lines itself.

namespace spvrt::lines {

struct File {
  std::string name;
  /// Empty if the source is not at hand.
  std::string text;
  /// This tool made it.
  bool isGenerated = false;
};

struct SourcePosition {
  uint32_t file = 0;
  /// From 1; 0 for an instruction that has no line.
  uint32_t line = 0;

  bool operator==(const SourcePosition &) const = default;
};

class LineTable {
public:
  LineTable() = default;
  /// `places` has one element for each instruction.
  LineTable(std::vector<File> files, std::vector<SourcePosition> places);

  const std::vector<File> &files() const { return sources; }
  const std::vector<SourcePosition> &places() const { return byInstruction; }
  /// Instructions are counted from 1.
  SourcePosition placeOf(size_t instruction) const {
    return instruction - 1 < byInstruction.size() ? byInstruction[instruction - 1]
                                                  : SourcePosition();
  }
  /// Without white space at its ends.
  std::string_view textAt(SourcePosition place) const;
  /// Nothing for an instruction that has no line.
  std::optional<SourceLine> lineOf(size_t instruction, SourceLine::Role role,
                                   bool isInSecondVersion) const;

private:
  std::vector<File> sources;
  std::vector<SourcePosition> byInstruction;
  /// For each file, where its lines start.
  std::vector<std::vector<size_t>> starts;
};

/// What a module says itself, by OpLine or by NonSemantic.Shader.DebugInfo. A file's text is that
/// of its namesake among `known`, or else the one that the module holds.
LineTable readLines(WordSpan words, std::span<const File> known = {});

/// The table for `to`, given that of `from`. Empty unless their functions have the same opcodes,
/// but for OpLine and OpNoLine.
LineTable transferLines(const LineTable &table, WordSpan from, WordSpan to);

/// The module with the table's lines as the OpLine instructions of its functions.
Words writeLines(const LineTable &table, WordSpan words);

} // namespace spvrt::lines
