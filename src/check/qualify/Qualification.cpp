#include "check/qualify/Qualification.h"

#include "check/checks/Table.h"
#include "check/report/Describe.h"
#include "check/report/Terminal.h"
#include "check/report/VerdictJson.h"
#include "support/Files.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::qualify {

// NOLINTBEGIN: the library's macros
NLOHMANN_JSON_SERIALIZE_ENUM(Finding::Type, {{Finding::Type::Failure, "failure"},
                                             {Finding::Type::Trouble, "trouble"},
                                             {Finding::Type::Difference, "difference"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Qualification::Outcome,
                             {{Qualification::Outcome::Qualified, "qualified"},
                              {Qualification::Outcome::Failed, "failed"},
                              {Qualification::Outcome::Undecided, "undecided"},
                              {Qualification::Outcome::Interrupted, "interrupted"}})
// NOLINTEND

namespace {

using report::Json;

constexpr std::array kStatuses{Status::Pass, Status::Fail, Status::Inconclusive, Status::Skipped};
constexpr std::string_view kRow = "{:<22} {:>7} {:>6} {:>6} {:>12} {:>7} {:>8} {:>8}\n";

std::optional<Finding::Type> findingOf(const report::Check &check, Phase::Type phase) {
  using enum Finding::Type;
  if (check.status == Status::Inconclusive &&
      (check.kind == Kind::Crashed || check.kind == Kind::TimedOut || check.kind == Kind::Refused))
    return Trouble;
  if (check.status != (phase == Phase::Type::UnequalPairs ? Status::Pass : Status::Fail))
    return std::nullopt;
  return phase == Phase::Type::AgainstLavapipe ? Difference : Failure;
}

size_t countFindings(const Qualification &all, Finding::Type type) {
  size_t count = 0;
  for (const PhaseResult &phase : all.phases)
    count += std::ranges::count(phase.findings, type, &Finding::type);
  return count;
}

Json encode(const PhaseResult &phase) {
  Json json{{"name", phase.name},     {"shaders", phase.shaders}, {"seconds", phase.seconds},
            {"counts", phase.counts}, {"kinds", phase.kinds},     {"findings", Json::array()}};
  for (const Finding &each : phase.findings)
    json["findings"].push_back({{"type", each.type},
                                {"path", each.path},
                                {"check", each.check},
                                {"reason", each.reason},
                                {"command", each.command},
                                {"bundle", each.bundle}});
  return json;
}

PhaseResult decodePhase(const Json &json) {
  PhaseResult phase{json.at("name"), json.at("shaders"), json.at("seconds"), json.at("counts"),
                    json.at("kinds")};
  for (const Json &each : json.at("findings"))
    phase.findings.push_back({each.at("type"), each.at("path"), each.at("check"), each.at("reason"),
                              each.at("command"), each.at("bundle")});
  return phase;
}

} // namespace

Finding *PhaseResult::add(const report::Shader &shader, Phase::Type type) {
  // An interface that differs is all that shows of some unequal pairs.
  bool isShown = type == Phase::Type::UnequalPairs && shader.findUnsettled();
  std::optional<Finding> worst;
  for (const report::Check &check : shader.checks) {
    if (const CheckRow *row = findCheck(check.name); !row || !row->executes)
      continue;
    ++counts[check.name][std::string(toString(check.status))];
    if (check.name == "run" && check.status != Status::Pass)
      ++kinds[std::string(toString(check.kind))];
    std::optional<Finding::Type> found = findingOf(check, type);
    if (!found || (isShown && found == Finding::Type::Failure) || (worst && worst->type <= *found))
      continue;
    worst = {*found, shader.path, check.name,
             check.status == Status::Pass ? "it passed, although the versions differ"
                                          : check.reason};
  }
  return worst ? &findings.emplace_back(std::move(*worst)) : nullptr;
}

size_t PhaseResult::count(Status status) const {
  auto run = counts.find("run");
  if (run == counts.end())
    return 0;
  auto found = run->second.find(std::string(toString(status)));
  return found == run->second.end() ? 0 : found->second;
}

size_t PhaseResult::done() const {
  size_t sum = 0;
  for (Status status : kStatuses)
    sum += count(status);
  return sum;
}

Qualification::Outcome Qualification::outcome() const {
  if (phases.empty() ||
      std::ranges::any_of(phases, [](auto &phase) { return phase.done() < phase.shaders; }))
    return Outcome::Interrupted;
  if (countFindings(*this, Finding::Type::Failure) > 0)
    return Outcome::Failed;
  bool hasPass = std::ranges::any_of(phases, [](auto &phase) { return phase.count(Status::Pass); });
  return hasPass && countFindings(*this, Finding::Type::Trouble) == 0 ? Outcome::Qualified
                                                                      : Outcome::Undecided;
}

std::string Qualification::conclusion(const std::filesystem::path &folder) const {
  std::string text;
  for (const PhaseResult &phase : phases)
    for (const Finding &each : phase.findings) {
      text += formatted("\n{}: {}\n  {}: {}\n", Json(each.type).get<std::string>(), each.path,
                        each.check, each.reason.substr(0, each.reason.find('\n')));
      text += formatted("  {}\n", each.bundle.empty()
                                      ? each.command
                                      : "spv-roundtrip-runner " +
                                            report::shellWord((folder / each.bundle).string()));
    }
  size_t failures = countFindings(*this, Finding::Type::Failure),
         troubles = countFindings(*this, Finding::Type::Trouble);
  text += "\n";
  switch (outcome()) {
  case Outcome::Qualified:
    text += "qualified";
    break;
  case Outcome::Failed:
    text += "failed: " + counted(failures, "failure");
    break;
  case Outcome::Undecided:
    text += troubles == 0 ? "undecided: nothing failed, but no run passed"
                          : "undecided: nothing failed, but the driver crashed, timed out or "
                            "refused on " +
                                counted(troubles, "shader");
    break;
  case Outcome::Interrupted:
    text += "interrupted: the same command goes on from here";
    break;
  }
  return report::printable(
      formatted("{}\nreport: {}\n", text, (folder / "qualification.json").string()));
}

std::string Qualification::toJson() const {
  Json json{{"qualification_version", kVersion},
            {"outcome", outcome()},
            {"tool", tool},
            {"device", device},
            {"driver", driver},
            {"vulkan", vulkan},
            {"lavapipe", lavapipe},
            {"options", options},
            {"phases", Json::array()}};
  for (const PhaseResult &phase : phases)
    json["phases"].push_back(encode(phase));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Result<Qualification> Qualification::read(const std::filesystem::path &file) {
  Result<std::string> text = readFile(file);
  if (!text)
    return text.error();
  try {
    Json json = Json::parse(*text);
    if (const Json &version = json.at("qualification_version"); version != kVersion)
      return Error{ErrorKind::Usage,
                   formatted("{}: error: it has version {}, and this tool reads version {}",
                             file.string(), version.dump(), kVersion)};
    Qualification read{json.at("tool"),   json.at("device"),   json.at("driver"),
                       json.at("vulkan"), json.at("lavapipe"), json.at("options")};
    for (const Json &phase : json.at("phases"))
      read.phases.push_back(decodePhase(phase));
    return read;
  } catch (const Json::exception &error) {
    return Error{ErrorKind::Usage, formatted("{}: error: not the report of a qualification: {}",
                                             file.string(), error.what())};
  }
}

std::string headOfRows() {
  return formatted(kRow, "phase", "shaders", "pass", "fail", "inconclusive", "skipped", "findings",
                   "seconds");
}

std::string toRow(const PhaseResult &phase) {
  return formatted(kRow, phase.name, phase.shaders, phase.count(Status::Pass),
                   phase.count(Status::Fail), phase.count(Status::Inconclusive),
                   phase.count(Status::Skipped), phase.findings.size(),
                   formatted("{:.1f}", phase.seconds));
}

} // namespace spvrt::qualify
