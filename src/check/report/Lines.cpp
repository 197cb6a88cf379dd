#include "check/report/Lines.h"

#include "check/report/Terminal.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <charconv>

namespace spvrt::report {
namespace {

using Role = SourceLine::Role;

constexpr std::array<std::string_view, 8> kRoles{"changed",   "store",   "unwritten", "fault",
                                                 "unreached", "differs", "error",     "parting"};
/// Of each role and version on the terminal, and of the unreached blocks that get their text.
constexpr size_t kFewLines = 5;

} // namespace

std::string_view toString(Role role) { return kRoles.at(static_cast<size_t>(role)); }

std::optional<Role> parseRole(std::string_view name) {
  const auto *found = std::ranges::find(kRoles, name);
  return found == kRoles.end() ? std::nullopt : std::optional(Role(found - kRoles.begin()));
}

const char *versionOf(const SourceLine &line) {
  return line.isInSecondVersion ? "after" : "before";
}

std::vector<SourceLine> explainingLines(const Verdict &verdict) {
  std::vector<SourceLine> lines = verdict.lines;
  const run::Evidence &evidence = verdict.evidence;
  if (evidence.unreached &&
      ((verdict.passed() && evidence.isThin()) || verdict.kind == Kind::LowCoverage ||
       verdict.kind == Kind::NothingWritten))
    std::copy_n(evidence.unreached->begin(), std::min(evidence.unreached->size(), kFewLines),
                std::back_inserter(lines));
  if (verdict.kind == Kind::InvalidInput || verdict.kind == Kind::InvalidForVulkan)
    if (std::optional<SourceLine> line = parsePlace(splitDiagnostic(verdict.reason).place, true))
      lines.emplace_back(std::move(*line)).role = Role::Error;
  return lines;
}

std::string labelOf(const SourceLine &line) {
  return formatted("{}, {}", toString(line.role), versionOf(line));
}

std::optional<SourceLine> parsePlace(std::string_view place, bool mayHaveColumn) {
  size_t colon = place.rfind(':');
  if (colon == std::string_view::npos || colon == 0)
    return std::nullopt;
  SourceLine line{.file = std::string(place.substr(0, colon))};
  auto [end, error] = std::from_chars(place.begin() + colon + 1, place.end(), line.number);
  if (error != std::errc() || end != place.end())
    return std::nullopt;
  if (std::optional<SourceLine> outer = mayHaveColumn ? parsePlace(line.file) : std::nullopt)
    return outer;
  return line.number == 0 ? std::nullopt : std::optional(line);
}

std::string toText(std::span<const SourceLine> lines, size_t indent) {
  std::map<std::string, size_t> counts, shown;
  size_t labelWidth = 0, placeWidth = 0;
  for (const SourceLine &line : lines) {
    if (line.role == Role::Error || ++counts[labelOf(line)] > kFewLines)
      continue;
    labelWidth = std::max(labelWidth, labelOf(line).size());
    placeWidth = std::max(placeWidth, line.place().size());
  }
  std::string text;
  for (const SourceLine &line : lines) {
    std::string label = labelOf(line), rest = line.place();
    // The message of an error opens with its place.
    if (line.role == Role::Error || ++shown[label] > kFewLines + 1)
      continue;
    if (shown[label] > kFewLines)
      rest = formatted("and {} more", counts[label] - kFewLines);
    else if (line.role == Role::Unwritten)
      rest = "no store writes that word";
    else if (!line.text.empty())
      rest = formatted("{:{}} | {}", rest, placeWidth, line.text);
    text += formatted("{:{}}{:{}}  {}\n", "", indent, label, labelWidth, oneLine(rest));
  }
  return text;
}

} // namespace spvrt::report
