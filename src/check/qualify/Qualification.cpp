#include "check/qualify/Qualification.h"

#include "check/checks/Table.h"
#include "check/report/Describe.h"
#include "check/report/Terminal.h"
#include "check/report/VerdictJson.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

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

constexpr std::string_view kRow = "{:<22} {:>7} {:>6} {:>6} {:>12} {:>7} {:>8} {:>8}\n";

/// The most serious one.
std::optional<Finding> findingOf(const report::Shader &shader, Phase::Type phase, Demand demand) {
  using enum Finding::Type;
  auto found = [&](Finding::Type type, const report::Check &check) {
    return Finding{type, shader.path, check.name, check.reason};
  };
  auto find = [&](auto isWanted) -> const report::Check * {
    for (const report::Check &check : shader.checks)
      if (const CheckRow *row = findCheck(check.name); row && row->executes && isWanted(check))
        return &check;
    return nullptr;
  };
  const report::Check *failed = find([](auto &check) { return check.status == Status::Fail; });
  if (phase == Phase::Type::UnequalPairs && !shader.findUnsettled())
    return Finding{Failure, shader.path, "run", "it passed, although the versions differ"};
  if (failed && (phase == Phase::Type::RoundTrip || phase == Phase::Type::EqualPairs))
    return found(Failure, *failed);
  if (!shader.mishap.empty())
    return Finding{Trouble, shader.path, "run", shader.mishap};
  if (auto *check = find([](auto &each) { return each.isTransient || each.kind == Kind::Refused; }))
    return found(Trouble, *check);
  if (const report::Check *run = shader.find("run");
      run && run->kind != Kind::MissingFeature &&
      !(run->kind == Kind::NeedsOtherCheck && shader.find("simulation")) &&
      ((run->status == Status::Skipped && demand != Demand::None) ||
       (run->status == Status::Inconclusive && demand == Demand::Passes)))
    return found(Trouble, *run);
  if (failed && phase == Phase::Type::AgainstLavapipe)
    return found(Difference, *failed);
  return std::nullopt;
}

bool hasPass(const Qualification &all) {
  return std::ranges::any_of(all.phases, [](auto &phase) { return phase.count(Status::Pass); });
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

Finding *PhaseResult::add(const report::Shader &shader, Phase::Type type, Demand demand) {
  for (const report::Check &check : shader.checks) {
    if (const CheckRow *row = findCheck(check.name); row && row->executes)
      ++counts[check.name][std::string(toString(check.status))];
    if (check.name == "run" && check.status != Status::Pass)
      ++kinds[std::string(toString(check.kind))];
  }
  std::optional<Finding> finding = findingOf(shader, type, demand);
  return finding ? &findings.emplace_back(std::move(*finding)) : nullptr;
}

size_t PhaseResult::count(Status status) const {
  auto run = counts.find("run");
  if (run == counts.end())
    return 0;
  auto found = run->second.find(std::string(toString(status)));
  return found == run->second.end() ? 0 : found->second;
}

Qualification::Outcome Qualification::outcome() const {
  if (!isComplete)
    return Outcome::Interrupted;
  if (countFindings(*this, Finding::Type::Failure) > 0)
    return Outcome::Failed;
  bool hasTrouble = countFindings(*this, Finding::Type::Trouble) > 0;
  return hasPass(*this) && !hasTrouble ? Outcome::Qualified : Outcome::Undecided;
}

std::string Qualification::conclusion(const std::filesystem::path &folder) const {
  std::string text;
  for (const auto &[path, reason] : leftOut)
    text += formatted("\nleft out: {}\n  {}\n", path, firstLine(reason));
  const char *layer =
      std::ranges::count(options, "--validation-layer") ? " --validation-layer" : "";
  for (const PhaseResult &phase : phases)
    for (const Finding &each : phase.findings) {
      std::string replay =
          "spv-roundtrip-runner " + report::shellWord(folder / each.bundle) + layer;
      text += formatted("\n{}: {}\n  {}: {}\n  {}\n", Json(each.type).get<std::string>(), each.path,
                        each.check, firstLine(each.reason),
                        each.bundle.empty() ? each.command : replay);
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
    text += "undecided: nothing failed, but " +
            (hasPass(*this) ? "there was trouble with " + counted(troubles, "shader")
                            : "no run passed");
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
            {"inputs", inputs},
            {"left_out", leftOut},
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
                       json.at("vulkan"), json.at("lavapipe"), json.at("options"),
                       json.at("inputs"), json.at("left_out")};
    read.isComplete = json.at("outcome").get<Outcome>() != Outcome::Interrupted;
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
