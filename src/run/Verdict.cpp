#include "run/Verdict.h"

#include <nlohmann/json.hpp>

namespace spvrt::run {
namespace {

using Json = nlohmann::ordered_json;

std::string counted(uint64_t count, const std::string &noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

Json describe(const Verdict &verdict) {
  const Evidence &evidence = verdict.evidence;
  Json json{{"status", toString(verdict.status)},
            {"reason", verdict.reason},
            {"device", verdict.device},
            {"driver", verdict.driver},
            {"evidence",
             {{"fills", evidence.fills},
              {"words_written", evidence.wordsWritten},
              {"blocks_executed", evidence.blocksExecuted},
              {"blocks_total", evidence.blocksTotal},
              {"notes", evidence.notes}}}};
  if (const std::optional<Difference> &difference = verdict.difference)
    json["difference"] = {{"resource", difference->resource},
                          {"place", difference->place},
                          {"before", difference->before},
                          {"before_bits", difference->beforeBits},
                          {"after", difference->after},
                          {"after_bits", difference->afterBits},
                          {"ulps", difference->ulps ? Json(*difference->ulps) : Json()},
                          {"words", difference->wordsDiffering},
                          {"nan_only_words", difference->wordsDifferingInNanBits},
                          {"seed", difference->seed},
                          {"fill", difference->fill}};
  if (!verdict.pictures.empty())
    json["pictures"] = verdict.pictures;
  return json;
}

} // namespace

std::string summary(const Verdict &verdict) {
  const Evidence &evidence = verdict.evidence;
  if (evidence.fills == 0)
    return "";
  std::string text = counted(evidence.wordsWritten, "word") + " written, ";
  if (evidence.blocksTotal)
    text += std::to_string(evidence.blocksExecuted) + " of " +
            counted(evidence.blocksTotal, "block") + ", ";
  text += counted(evidence.fills, "fill");
  return evidence.notes.empty() ? text : text + ", " + counted(evidence.notes.size(), "note");
}

std::string toText(const Checks &checks) {
  std::string text = checks.path + "\n";
  for (const auto &[name, verdict] : checks.verdicts) {
    std::string head = "  " + name;
    head.resize(std::max<size_t>(head.size() + 1, 13), ' ');
    std::string evidence = summary(verdict);
    text += head + std::string(toString(verdict.status)) +
            (verdict.reason.empty() ? "" : ": " + verdict.reason) +
            (evidence.empty() ? "" : " [" + evidence + "]") + "\n";
    for (const std::string &note : verdict.evidence.notes)
      text += std::string(head.size(), ' ') + "note: " + note + "\n";
  }
  return text;
}

std::string toJson(const Verdict &verdict) {
  return describe(verdict).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string toJson(const std::vector<Checks> &shaders) {
  Json report{{"version", 1}, {"shaders", Json::array()}};
  for (const Checks &shader : shaders) {
    Json checks = Json::object();
    for (const auto &[name, verdict] : shader.verdicts)
      checks[name] = describe(verdict);
    report["shaders"].push_back({{"path", shader.path}, {"checks", checks}});
  }
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

} // namespace spvrt::run
