#include "check/report/VerdictJson.h"

#include "check/report/Lines.h"
#include "support/Codec.h"

#include <algorithm>

namespace spvrt::report {
namespace {

using Role = SourceLine::Role;

constexpr std::array<std::string_view, 4> kOriginals{"unknown", "passes", "fails the same way",
                                                     "fails otherwise"};
constexpr std::pair<run::Reach, const char *> kReaches[] = {
    {run::Reach::Ran, "ran"}, {run::Reach::Partly, "partly"}, {run::Reach::Missed, "missed"}};

// Each of these calls `visit` with the key and the member of every plain field.

void forEachField(auto &evidence, auto visit)
  requires requires { evidence.fills; }
{
  visit("fills", evidence.fills);
  visit("words_written", evidence.wordsWritten);
  visit("blocks_executed", evidence.blocksExecuted);
  visit("blocks_total", evidence.blocksTotal);
  visit("notes", evidence.notes);
  visit("launches", evidence.launches);
  visit("second_blocks_executed", evidence.secondBlocksExecuted);
  visit("second_blocks_total", evidence.secondBlocksTotal);
  visit("changed_blocks_executed", evidence.changedBlocksExecuted);
  visit("changed_blocks_total", evidence.changedBlocksTotal);
  visit("single_invocation", evidence.isSingleInvocation);
  visit("subgroup_sizes", evidence.subgroupSizes);
  visit("rounded_outputs", evidence.roundedOutputs);
}

void forEachField(auto &difference, auto visit)
  requires requires { difference.resource; }
{
  visit("resource", difference.resource);
  visit("place", difference.place);
  visit("before", difference.before);
  visit("before_bits", difference.beforeBits);
  visit("after", difference.after);
  visit("after_bits", difference.afterBits);
  visit("ulps", difference.ulps);
  visit("words", difference.wordsDiffering);
  visit("nan_only_words", difference.wordsDifferingInNanBits);
  visit("largest_absolute", difference.largestAbsolute);
  visit("largest_relative", difference.largestRelative);
  visit("largest_ulps", difference.largestUlps);
  visit("ulps_histogram", difference.ulpsHistogram);
  visit("seed", difference.seed);
  visit("fill", difference.fill);
  visit("written_before", difference.isWrittenBefore);
  visit("written_after", difference.isWrittenAfter);
  visit("out_of_range", difference.isOutOfRange);
  visit("different_outputs", difference.differentOutputs);
  visit("rounded_outputs", difference.roundedOutputs);
  visit("same_outputs", difference.sameOutputs);
}

void forEachField(auto &proof, auto visit)
  requires requires { proof.assumptions; }
{
  visit("assumptions", proof.assumptions);
  visit("settles", proof.settles);
  visit("has_output", proof.hasOutput);
}

Json writeFields(const auto &object) {
  Json json;
  forEachField(object, [&]<typename T>(const char *key, const T &value) {
    codec::Json field;
    codec::write<T>(field, value, nullptr);
    json[key] = field;
  });
  return json;
}

template <typename T>
void readField(const Json &object, const char *key, T &value) {
  if (object.contains(key))
    codec::read(object[key], key, value);
}

void readFields(const Json &json, auto &object) {
  forEachField(object, [&](const char *key, auto &value) { readField(json, key, value); });
}

Json writeEvidence(const run::Evidence &evidence) {
  Json json = writeFields(evidence);
  if (!evidence.isSingleInvocation) // An earlier release did not say.
    json.erase("single_invocation");
  if (evidence.roundedOutputs.empty())
    json.erase("rounded_outputs");
  json["unclean"] = Json::object();
  for (auto [kind, count] : evidence.unclean)
    json["unclean"][std::string(toString(kind))] = count;
  if (evidence.unreached) {
    Json &places = json["unreached"] = Json::array();
    for (const SourceLine &line : *evidence.unreached)
      places.push_back(line.place());
  }
  for (const auto &[file, reaches] : evidence.coverage)
    for (auto [wanted, key] : kReaches) {
      Json &numbers = json["coverage"][file][key] = Json::array();
      for (auto [number, reach] : reaches)
        if (reach == wanted)
          numbers.push_back(number);
    }
  return json;
}

void readEvidence(const Json &json, run::Evidence &evidence) {
  readFields(json, evidence);
  evidence.launches = std::max(evidence.launches, evidence.fills);
  std::map<std::string, uint32_t> unclean;
  readField(json, "unclean", unclean);
  for (const auto &[name, count] : unclean)
    if (std::optional<Kind> kind = parseKind(name))
      evidence.unclean[*kind] = count;
  if (json.contains("unreached")) {
    evidence.unreached.emplace();
    for (const Json &place : json["unreached"])
      if (std::optional<SourceLine> line = parsePlace(place.get<std::string>()))
        evidence.unreached->emplace_back(std::move(*line)).role = Role::Unreached;
  }
  std::map<std::string, std::map<std::string, std::vector<uint32_t>>> coverage;
  readField(json, "coverage", coverage);
  for (auto &[file, lists] : coverage)
    for (auto [reach, key] : kReaches)
      for (uint32_t number : lists[key])
        if (number != 0)
          evidence.coverage[file][number] = reach;
}

Json writeLine(const SourceLine &line) {
  Json json{{"role", toString(line.role)}, {"version", versionOf(line)}};
  if (line.number != 0) {
    json["at"] = line.place();
    json["text"] = line.text;
  }
  if (line.isGenerated)
    json["generated"] = true;
  return json;
}

/// Nothing for a role that a later release has added.
std::optional<SourceLine> readLine(const Json &json) {
  std::optional<Role> role = parseRole(json.value("role", ""));
  SourceLine line = parsePlace(json.value("at", "")).value_or(SourceLine());
  if (!role || (line.number == 0) != (role == Role::Unwritten))
    return std::nullopt;
  line.role = *role;
  line.isInSecondVersion = json.value("version", "") == "after";
  line.text = json.value("text", "");
  line.isGenerated = json.value("generated", false);
  return line;
}

} // namespace

bool hasDetails(const Verdict &verdict) {
  return !verdict.device.empty() || verdict.evidence.launches != 0 || !verdict.lines.empty() ||
         verdict.passEffects || verdict.isSameProgram || verdict.proof ||
         !verdict.openOutputs.empty();
}

void writeDetails(const Verdict &verdict, Json &check) {
  if (verdict.passEffects) {
    check["changed"] = verdict.passEffects->changed;
    check["guards"] = verdict.passEffects->guards;
  }
  if (verdict.isSameProgram)
    check["same_program"] = true;
  if (verdict.proof)
    check.update(writeFields(*verdict.proof));
  if (!verdict.openOutputs.empty())
    check["outputs"] = verdict.openOutputs;
  if (!verdict.device.empty()) {
    check["device"] = verdict.device;
    check["driver"] = verdict.driver;
  }
  if (!verdict.device.empty() || verdict.evidence.launches != 0)
    check["evidence"] = writeEvidence(verdict.evidence);
  if (!verdict.againstDevice.empty()) {
    check["against_device"] = verdict.againstDevice;
    check["against_driver"] = verdict.againstDriver;
  }
  if (!verdict.repeatOptions.empty())
    check["repeat"] = verdict.repeatOptions;
  if (verdict.difference)
    check["difference"] = writeFields(*verdict.difference);
  if (verdict.difference && (!verdict.lines.empty() || verdict.evidence.unreached))
    check["difference"]["lines"] = {{"before", nullptr}, {"after", nullptr}};
  if (!verdict.pictures.empty())
    check["pictures"] = verdict.pictures;
  if (!verdict.arrays.empty())
    check["arrays"] = verdict.arrays;
  if (verdict.originalGlsl)
    check["original"] = kOriginals[static_cast<size_t>(*verdict.originalGlsl)];
  for (const SourceLine &line : verdict.lines) {
    check["lines"].push_back(writeLine(line));
    if (line.role == Role::Store && verdict.difference)
      check["difference"]["lines"][versionOf(line)] = line.place();
  }
}

void readDetails(const Json &check, Verdict &verdict) {
  if (check.contains("changed"))
    verdict.passEffects = {check["changed"], check.value("guards", std::set<std::string>())};
  readField(check, "same_program", verdict.isSameProgram);
  if (check.contains("assumptions"))
    readFields(check, verdict.proof.emplace());
  readField(check, "outputs", verdict.openOutputs);
  readField(check, "device", verdict.device);
  readField(check, "driver", verdict.driver);
  readField(check, "against_device", verdict.againstDevice);
  readField(check, "against_driver", verdict.againstDriver);
  readField(check, "repeat", verdict.repeatOptions);
  readField(check, "pictures", verdict.pictures);
  readField(check, "arrays", verdict.arrays);
  if (check.contains("evidence"))
    readEvidence(check["evidence"], verdict.evidence);
  if (check.contains("difference"))
    readFields(check["difference"], verdict.difference.emplace());
  if (const auto *found = std::ranges::find(kOriginals, check.value("original", ""));
      found != kOriginals.end())
    verdict.originalGlsl = run::OriginalGlsl(found - kOriginals.begin());
  for (const Json &json : check.value("lines", Json::array()))
    if (std::optional<SourceLine> line = readLine(json))
      verdict.lines.push_back(std::move(*line));
}

} // namespace spvrt::report
