#include "check/report/Formats.h"

#include "check/report/VerdictJson.h"
#include "support/Codec.h"
#include "support/Format.h"
#include "support/Text.h"

namespace spvrt::report {
namespace {

std::string dump(const Json &json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json encode(const Check &check) {
  Json json = {{"status", toString(check.status)}, {"reason", check.reason}};
  if (check.kind != Kind::None || !check.laterKind.empty())
    json["kind"] = check.kind == Kind::None ? check.laterKind : toString(check.kind);
  if (check.status != Status::Pass)
    json["cause"] = causeOf(check);
  if (!check.summary.empty())
    json["summary"] = check.summary;
  if (check.isTransient)
    json["transient"] = true;
  if (check.expectedToFail)
    json["expected_to_fail"] = true;
  if (check.name == "input" && !check.notes.empty())
    json["warnings"] = check.notes;
  if (check.verdict)
    writeDetails(*check.verdict, json);
  if (json.contains("evidence"))
    json["evidence"]["thin"] = check.isThin;
  return json;
}

/// Reads whole numbers, and refuses those that `T` cannot hold.
template <typename T>
T numbersAt(const Json &json, const char *key) {
  T value{};
  codec::read(json.at(key), key, value);
  return value;
}

Check decodeCheck(const std::string &name, const Json &json) {
  std::string status = json.at("status"), kind = json.value("kind", "");
  if (!parseStatus(status))
    throw std::invalid_argument("unknown status '" + status + "'");
  Verdict verdict{*parseStatus(status), parseKind(kind).value_or(Kind::None),
                  json.value("reason", "")};
  readDetails(json, verdict);
  return {.name = name,
          .status = verdict.status,
          .kind = verdict.kind,
          .reason = verdict.reason,
          .cause = json.value("cause", ""),
          .summary = json.value("summary", ""),
          .notes = json.value("warnings", verdict.evidence.notes),
          .verdict = hasDetails(verdict) ? std::make_shared<Verdict>(verdict) : nullptr,
          .laterKind = parseKind(kind) ? "" : kind,
          .expectedToFail = json.value("expected_to_fail", false),
          .ran = verdict.evidence.fills != 0,
          .isThin = json.contains("evidence") && json["evidence"].value("thin", false),
          .isTransient = json.value("transient", false),
          .isUnchanged = verdict.passed() && verdict.passEffects && !verdict.passEffects->changed};
}

Shader decodeShader(const Json &json) {
  Shader shader{json.at("path"), json.value("digest", ""), json.value("target_env", "")};
  if (json.contains("path_bytes")) {
    auto exact = numbersAt<std::vector<uint8_t>>(json, "path_bytes");
    shader.path.assign(exact.begin(), exact.end());
  }
  shader.usageError = json.value("usage_error", false);
  shader.dependencies = json.value("dependencies", shader.dependencies);
  shader.reused = json.value("reused", false);
  shader.mishap = json.value("mishap", "");
  shader.arguments = json.value("arguments", shader.arguments);
  if (auto unused = json.find("unused_overrides"); unused != json.end())
    shader.unusedOverrides = unused->get<std::vector<std::string>>();
  for (const auto &[name, check] : json.at("checks").items())
    shader.checks.push_back(decodeCheck(name, check));
  for (const Json &stage : json.value("stages", Json::array()))
    shader.stages.push_back({stage.at("title"), stage.at("media_type"), stage.at("content"), false,
                             stage.value("file", "")});
  return shader;
}

Result<Report> decodeReport(const Json &json) {
  if (json.at("version") != kJsonVersion)
    return Error{ErrorKind::Usage,
                 formatted("the report has version {}, and this tool reads version {}",
                           dump(json.at("version")), kJsonVersion)};
  Report report;
  report.options = json.value("options", std::vector<std::string>());
  report.command = json.value("command", "");
  report.complete = json.value("complete", true);
  report.strict = json.value("strict", false);
  report.environment = json.value("environment", report.environment);
  if (auto shard = json.find("shard"); shard != json.end())
    report.shard = Shard{numbersAt<size_t>(*shard, "index"), numbersAt<size_t>(*shard, "count"),
                         shard->at("corpus"), shard->value("contents", "")};
  for (const Json &shader : json.at("shaders"))
    report.shaders.push_back(decodeShader(shader));
  return report;
}

template <typename T, typename Decode>
Result<T> parse(std::string_view text, Decode decode) {
  try {
    if (jsonNestsDeeperThan(text, 64))
      throw std::length_error("the data nests too deeply");
    return decode(Json::parse(text));
  } catch (const std::exception &error) {
    return Error{ErrorKind::Usage, std::string("not a report of this tool: ") + error.what()};
  }
}

} // namespace

std::string toJson(const Shader &shader) {
  Json json = {{"path", shader.path}, {"status", toString(shader.status())}};
  if (toUtf8(shader.path) != shader.path)
    json["path_bytes"] = std::vector<uint8_t>(shader.path.begin(), shader.path.end());
  if (!shader.digest.empty())
    json["digest"] = shader.digest;
  if (!shader.dependencies.empty())
    json["dependencies"] = shader.dependencies;
  if (!shader.arguments.empty())
    json["arguments"] = shader.arguments;
  if (shader.unusedOverrides)
    json["unused_overrides"] = *shader.unusedOverrides;
  if (shader.reused)
    json["reused"] = true;
  if (!shader.mishap.empty())
    json["mishap"] = shader.mishap;
  if (!shader.targetEnv.empty())
    json["target_env"] = shader.targetEnv;
  if (shader.usageError)
    json["usage_error"] = true;
  json["checks"] = Json::object();
  for (const Check &check : shader.checks)
    json["checks"][check.name] = encode(check);
  for (const Stage &stage : shader.stages) {
    json["stages"].push_back(
        {{"title", stage.title}, {"media_type", stage.mediaType}, {"content", stage.content}});
    if (!stage.file.empty())
      json["stages"].back()["file"] = stage.file;
  }
  return dump(json);
}

std::string toJson(const Report &report) {
  Json head = {{"version", kJsonVersion},
               {"options", report.options},
               {"complete", report.complete},
               {"strict", report.strict}};
  if (const std::optional<Shard> &shard = report.shard)
    head["shard"] = {{"index", shard->index},
                     {"count", shard->count},
                     {"corpus", shard->corpus},
                     {"contents", shard->contents}};
  if (!report.command.empty())
    head["command"] = report.command;
  if (!report.environment.empty())
    head["environment"] = report.environment;

  // A shader a line: no tree of the whole report is ever built, and the file suits diff and grep.
  std::string text = dump(head);
  text.back() = ',';
  text += "\"shaders\":[";
  for (const Shader &shader : report.shaders)
    text += (&shader == report.shaders.data() ? "\n" : ",\n") + toJson(shader);
  text += kJsonEnd;
  return text;
}

std::string toIndentedJson(const Report &report) {
  return dump(Json::parse(toJson(report)), 2) + "\n";
}

Result<Report> reportFromJson(std::string_view text) {
  Result<Report> whole = parse<Report>(text, decodeReport);
  // A journal whose writer was killed in the middle of a line is whole up to the line before.
  if (size_t end = text.rfind(",\n{"); !whole && end != std::string_view::npos)
    if (auto earlier = parse<Report>(std::string(text.substr(0, end)) += kJsonEnd, decodeReport);
        earlier && !earlier->complete)
      return earlier;
  return whole;
}

std::string deviceOf(const Check &check) {
  if (!check.verdict)
    return "";
  std::string name = nameDevice(check.verdict->device, check.verdict->driver);
  std::string other = nameDevice(check.verdict->againstDevice, check.verdict->againstDriver);
  return other.empty() ? name : name + "\nagainst device: " + other;
}

std::string toJsonString(std::string_view text) { return dump(text); }

Result<std::string> fromJsonString(std::string_view text) {
  return parse<std::string>(text, [](const Json &json) { return json.get<std::string>(); });
}

std::string toUtf8(std::string_view text) { return Json::parse(dump(text)); }

} // namespace spvrt::report
