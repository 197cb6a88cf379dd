#include "spvrt/Spirv.h"

#include "spirv/diff/Describe.h"
#include "spirv/diff/Matcher.h"

namespace spvrt {
namespace {

using namespace graph;

std::string versionText(uint32_t version) {
  return "; Version: " + std::to_string(version >> 16) + "." + std::to_string(version >> 8 & 0xFF);
}

Difference describe(const Mismatch &mismatch, const Describer &left, const Describer &right) {
  Difference result{mismatch.left == kNoNode && mismatch.site == kNoNode
                        ? right.place(mismatch.right)
                        : left.place(mismatch.site == kNoNode ? mismatch.left : mismatch.site),
                    "instructions differ", left.instruction(mismatch.left),
                    right.instruction(mismatch.right)};
  if (mismatch.left == kNoNode) {
    result.what = "only in the second module";
  } else if (mismatch.right == kNoNode) {
    result.what = "only in the first module";
  } else if (mismatch.kind == Mismatch::Kind::Line) {
    result.what = "source lines differ";
    result.left += left.line(mismatch.left);
    result.right += right.line(mismatch.right);
  } else if (mismatch.kind == Mismatch::Kind::Operand) {
    result.what = "operands differ";
    result.left += "  ; " + left.instruction(mismatch.leftOperand);
    result.right += "  ; " + right.instruction(mismatch.rightOperand);
  }
  return result;
}

/// Counted from 1, or 0 for `kNoNode`.
size_t numberOf(const Program &program, NodeId id) {
  size_t number = 0;
  for (uint32_t at = 5; id != kNoNode && at <= program[id].offset; at += program.words[at] >> 16)
    ++number;
  return number;
}

void locate(Difference &difference, const Mismatch &mismatch, const Side &left, const Side &right) {
  difference.instructions = {numberOf(left.program, mismatch.left),
                             numberOf(right.program, mismatch.right)};
  if (mismatch.site != kNoNode && mismatch.left != kNoNode && mismatch.right != kNoNode)
    difference.users = {numberOf(left.program, mismatch.site),
                        numberOf(right.program, left.partner[mismatch.site])};
}

Result<Program> load(WordSpan words, const std::string &which) {
  Result<Program> program = parseProgram(words);
  if (!program)
    return Error{program.error().kind, "the " + which + " module: " + program.error().message};
  normalize(*program);
  return program;
}

} // namespace

Result<std::vector<Difference>> diff(WordSpan left, WordSpan right, size_t limit) {
  Result<Program> a = load(left, "first");
  if (!a)
    return a.error();
  Result<Program> b = load(right, "second");
  if (!b)
    return b.error();

  std::vector<Difference> differences;
  if (a->version() != b->version())
    differences.push_back(
        {"module", "versions differ", versionText(a->version()), versionText(b->version())});

  Matcher matcher(std::move(*a), std::move(*b));
  std::vector<Mismatch> mismatches = matcher.run();
  if (mismatches.empty())
    return differences;
  Describer leftText(matcher.left.program);
  Describer rightText(matcher.right.program);
  for (const Mismatch &mismatch : mismatches)
    if (differences.empty() || differences.size() < limit)
      locate(differences.emplace_back(describe(mismatch, leftText, rightText)), mismatch,
             matcher.left, matcher.right);
  return differences;
}

std::string toString(const std::vector<Difference> &differences) {
  std::string text;
  for (const Difference &difference : differences) {
    text += difference.place + ": " + difference.what + "\n";
    if (!difference.left.empty())
      text += "  - " + difference.left + "\n";
    if (!difference.right.empty())
      text += "  + " + difference.right + "\n";
  }
  return text;
}

} // namespace spvrt
