#include "check/report/Lines.h"

#include "check/report/Terminal.h"
#include "support/Format.h"
#include "support/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>

namespace spvrt::report {
namespace {

using Json = nlohmann::ordered_json;
using Role = SourceLine::Role;

constexpr std::array<std::string_view, 7> kRoles{"changed",   "store",   "unwritten", "fault",
                                                 "unreached", "differs", "error"};
constexpr std::pair<run::Reach, const char *> kReaches[] = {
    {run::Reach::Ran, "ran"}, {run::Reach::Partly, "partly"}, {run::Reach::Missed, "missed"}};
/// Of each role and version on the terminal, and of the unreached blocks that get their text.
constexpr size_t kFewLines = 5;

std::string_view roleOf(const SourceLine &line) {
  return kRoles.at(static_cast<size_t>(line.role));
}
const char *versionOf(const SourceLine &line) {
  return line.isInSecondVersion ? "after" : "before";
}

Json encode(const SourceLine &line) {
  Json json{{"role", roleOf(line)}, {"version", versionOf(line)}};
  if (line.number != 0) {
    json["at"] = line.place();
    json["text"] = line.text;
  }
  if (line.isGenerated)
    json["generated"] = true;
  return json;
}

/// The lines that explain a verdict.
std::vector<SourceLine> linesOf(const Verdict &verdict) {
  std::vector<SourceLine> lines = verdict.lines;
  const run::Evidence &evidence = verdict.evidence;
  if (evidence.unreached &&
      ((verdict.passed() && evidence.isThin()) || verdict.kind == Kind::ChangedCodeNotRun ||
       verdict.kind == Kind::LowCoverage || verdict.kind == Kind::NothingWritten))
    std::copy_n(evidence.unreached->begin(), std::min(evidence.unreached->size(), kFewLines),
                std::back_inserter(lines));
  if (verdict.kind == Kind::InvalidInput)
    if (std::optional<SourceLine> line = parsePlace(splitDiagnostic(verdict.reason).place, true))
      lines.emplace_back(std::move(*line)).role = Role::Error;
  return lines;
}

/// Null if `json` is no object, or has no such member.
const Json &memberOf(const Json &json, const char *key) {
  static const Json none;
  return json.contains(key) ? json[key] : none;
}

Json fieldsOf(const Check &check) { return Json::parse(check.fields, nullptr, false); }

} // namespace

std::string labelOf(const SourceLine &line) {
  return formatted("{}, {}", roleOf(line), versionOf(line));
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

std::string withLines(const std::string &fields, const Verdict &verdict) {
  std::vector<SourceLine> lines = linesOf(verdict);
  const run::Evidence &evidence = verdict.evidence;
  if (lines.empty() && !evidence.unreached)
    return fields;
  Json json = fields.empty() ? Json::object() : Json::parse(fields);
  if (verdict.difference)
    json["difference"]["lines"] = {{"before", nullptr}, {"after", nullptr}};
  for (const SourceLine &line : lines) {
    json["lines"].push_back(encode(line));
    if (line.role == Role::Store)
      json["difference"]["lines"][versionOf(line)] = line.place();
  }
  if (evidence.unreached) {
    Json &places = json["evidence"]["unreached"] = Json::array();
    for (const SourceLine &line : *evidence.unreached)
      places.push_back(line.place());
  }
  for (const auto &[file, reaches] : evidence.coverage)
    for (auto [wanted, key] : kReaches) {
      Json &numbers = json["evidence"]["coverage"][file][key] = Json::array();
      for (auto [number, reach] : reaches)
        if (reach == wanted)
          numbers.push_back(number);
    }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::vector<SourceLine> linesOf(const Check &check) {
  std::vector<SourceLine> lines;
  Json fields = fieldsOf(check);
  for (const Json &json : memberOf(fields, "lines")) {
    auto text = [&](const char *key) {
      return memberOf(json, key).is_string() ? json[key].get<std::string>() : "";
    };
    size_t role = std::ranges::find(kRoles, text("role")) - kRoles.begin();
    SourceLine line = parsePlace(text("at")).value_or(SourceLine());
    if (role == kRoles.size() || (line.number == 0) != (Role(role) == Role::Unwritten))
      continue;
    line.role = Role(role);
    line.isInSecondVersion = text("version") == "after";
    line.text = text("text");
    line.isGenerated = memberOf(json, "generated") == true;
    lines.push_back(std::move(line));
  }
  return lines;
}

std::map<std::string, std::map<uint32_t, run::Reach>> coverageOf(const Check &check) {
  std::map<std::string, std::map<uint32_t, run::Reach>> coverage;
  Json fields = fieldsOf(check);
  for (const auto &[file, lists] : memberOf(memberOf(fields, "evidence"), "coverage").items())
    for (auto [reach, key] : kReaches)
      for (const Json &number : memberOf(lists, key))
        if (number.is_number_unsigned() && number != 0 && number <= UINT32_MAX)
          coverage[file][number.get<uint32_t>()] = reach;
  return coverage;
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
