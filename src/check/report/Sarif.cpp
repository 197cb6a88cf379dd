// SARIF 2.1.0. Numbers in comments are sections of its specification.

#include "check/report/Describe.h"
#include "check/report/Formats.h"

#include "check/report/Lines.h"
#include "support/Format.h"
#include "support/Text.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cctype>

namespace spvrt::report {
namespace {

using Json = nlohmann::ordered_json;
using Role = SourceLine::Role;

/// Relative if the file lies in the current folder, which services take for the repository's root.
std::string uriOf(const std::string &file) {
  std::filesystem::path path = std::filesystem::path(file).lexically_normal();
  std::error_code ignored;
  if (auto inner = path.lexically_relative(std::filesystem::current_path(ignored));
      path.is_absolute() && !inner.empty() && *inner.begin() != "..")
    path = inner;
  std::string uri = path.is_absolute() ? "file://" : "";
  for (unsigned char c : path.string())
    if (std::isalnum(c) || std::string_view("/-._~").find(c) != std::string_view::npos)
      uri += static_cast<char>(c);
    else
      uri += formatted("%{:02X}", c);
  return uri;
}

/// Braces would be placeholders (3.11.5), and `[a](b)` a link (3.11.6).
Json messageOf(std::string_view text) {
  std::string plain;
  for (char c : text) {
    if (c == '(' && plain.ends_with(']'))
      plain += ' ';
    plain.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return {{"text", plain}};
}

Json locationOf(const SourceLine &line) {
  Json physical{{"artifactLocation", {{"uri", uriOf(line.file)}}},
                {"region", {{"startLine", line.number}}}};
  return {{"physicalLocation", physical}};
}

/// What a reviewer wants to see first: the new code, and in it the change.
auto rankOf(const SourceLine &line) {
  constexpr std::array kOrder{Role::Error,   Role::Differs, Role::Parting,
                              Role::Changed, Role::Fault,   Role::Store};
  return std::tuple(!line.isInSecondVersion, std::ranges::find(kOrder, line.role) - kOrder.begin(),
                    std::string_view(line.file), line.number);
}

/// The shader's file, which is its last argument. Of a pair the second, unless that is missing.
std::string fileOf(const Shader &shader, const Check &check) {
  const std::vector<std::string> &words = shader.arguments;
  if (words.empty())
    return shader.path;
  std::error_code ignored;
  bool isMissing = check.kind == Kind::Unpaired && !std::filesystem::exists(words.back(), ignored);
  return isMissing && words.size() > 1 ? words[words.size() - 2] : words.back();
}

Json resultOf(const Report &report, const Shader &shader, const Check &check) {
  std::vector<SourceLine> lines = linesOf(check);
  std::string reason =
      check.expectedToFail ? "passes, but is listed as a known failure" : check.reason;
  Json result{{"level", check.isNews(report.strict) ? "error" : "warning"},
              {"message", messageOf(formatted("{}: {}\n{}{}", shader.path, reason, toText(lines, 0),
                                              repeatCommand(report, shader)))}};
  std::erase_if(lines, [](const SourceLine &line) { return line.isGenerated || line.number == 0; });
  std::ranges::sort(lines, {}, rankOf);
  if (lines.empty())
    lines.push_back({.file = fileOf(shader, check), .number = 1});
  result["locations"].push_back(locationOf(lines.front()));
  for (size_t index = 1; index < lines.size(); ++index) {
    Json &related = result["relatedLocations"].emplace_back(locationOf(lines[index]));
    related["id"] = index;
    related["message"] = messageOf(labelOf(lines[index]));
  }
  return result;
}

} // namespace

std::string toSarif(const Report &report) {
  Json rules = Json::array(), results = Json::array();
  std::map<std::string, size_t> indices;
  for (const Shader &shader : report.shaders)
    for (const Check &check : shader.checks) {
      if (!check.isNews(true) || repeatsRun(shader, check))
        continue;
      std::string_view kind = check.status == Status::Pass ? "unexpected_pass"
                              : check.kind == Kind::None   ? toString(check.status)
                                                           : toString(check.kind);
      auto [rule, isNew] = indices.try_emplace(formatted("{}/{}", check.name, kind), rules.size());
      if (isNew)
        rules.push_back(
            {{"id", rule->first},
             {"shortDescription", messageOf(formatted("The {} check: {}", check.name, kind))}});
      results.push_back({{"ruleId", rule->first}, {"ruleIndex", rule->second}});
      results.back().update(resultOf(report, shader, check));
    }
  Json run{{"tool", {{"driver", {{"name", "spv-roundtrip"}, {"rules", rules}}}}},
           {"invocations", Json::array({{{"executionSuccessful", report.complete}}})},
           {"results", results}};
  Json log{{"version", "2.1.0"},
           {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
           {"runs", Json::array({run})}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace spvrt::report
