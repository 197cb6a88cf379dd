#include "check/report/Terminal.h"

#include "check/report/Formats.h"
#include "check/report/Lines.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace spvrt::report {
namespace {

constexpr size_t kNameWidth = 11;
constexpr size_t kStatusWidth = 14;
constexpr std::array kStatuses{Status::Pass, Status::Fail, Status::Inconclusive, Status::Skipped};

std::string spaces(size_t width, std::string_view text) {
  return std::string(width > text.size() ? width - text.size() : 1, ' ');
}

std::string colored(Status status, const TerminalStyle &style) {
  constexpr std::array kCodes{"32", "1;31", "33", "2"};
  std::string text(toString(status));
  return style.color ? formatted("\033[{}m{}\033[0m", kCodes[static_cast<size_t>(status)], text)
                     : text;
}

std::string checkLines(const Check &check, const TerminalStyle &style) {
  std::string remark(firstLine(check.reason));
  if (!check.summary.empty())
    remark += remark.empty() ? check.summary : " (" + check.summary + ")";
  if (check.isThin)
    remark = "[thin] " + remark;
  if (check.expectedToFail)
    remark = (check.status == Status::Pass ? "[listed as a known failure] " : "[known] ") + remark;
  std::string text =
      "  " + oneLine(check.name) + spaces(kNameWidth, check.name) + colored(check.status, style);
  if (!remark.empty())
    text += spaces(kStatusWidth, toString(check.status)) + oneLine(remark);
  text += "\n";
  std::vector<std::string_view> lines = splitLines(check.reason);
  for (size_t i = 1; i < lines.size() && style.everyCheck; ++i)
    text += "      " + printable(lines[i]) + "\n";
  for (size_t i = 0; i < check.notes.size() && (check.isThin || check.name == "input"); ++i)
    text += "      " + oneLine(check.notes[i]) + "\n";
  return text + toText(linesOf(check), 6);
}

bool isThin(const Shader &shader) {
  const Check *run = shader.find("run");
  return shader.status() == Status::Pass && run && run->isThin;
}

bool isUnchanged(const Shader &shader) {
  return std::ranges::any_of(shader.checks, &Check::isUnchanged);
}

std::string totals(const Report &report) {
  std::vector<std::string> names;
  std::map<std::string, std::array<size_t, 4>> counts;
  for (const Shader &shader : report.shaders) {
    for (const Check &check : shader.checks) {
      if (!counts.contains(check.name))
        names.push_back(check.name);
      ++counts[check.name][static_cast<size_t>(check.status)];
    }
  }
  std::string text(kNameWidth, ' ');
  for (Status status : kStatuses)
    text += formatted("{:>{}}", toString(status), kStatusWidth);
  for (const std::string &name : names) {
    text += "\n" + oneLine(name) + spaces(kNameWidth, name);
    for (size_t count : counts[name])
      text += formatted("{:>{}}", count, kStatusWidth);
  }
  return text + "\n";
}

std::string causes(const Report &report, const TerminalStyle &style) {
  struct Group {
    size_t count = 0;
    const Shader *example = nullptr;
  };
  std::map<std::pair<Status, std::string>, Group> groups;
  for (const Shader &shader : report.shaders) {
    for (const Check &check : shader.checks) {
      if (check.expectedToFail ? !check.isNews(report.strict) : !check.failed(true))
        continue;
      std::string cause = check.expectedToFail ? "listed as a known failure" : causeOf(check);
      Group &group = groups[{check.status, check.name + ": " + cause}];
      if (group.count++ == 0)
        group.example = &shader;
    }
  }
  std::multimap<std::pair<Status, ptrdiff_t>, std::string> sorted;
  for (const auto &[key, group] : groups)
    sorted.emplace(std::pair{key.first, -static_cast<ptrdiff_t>(group.count)},
                   formatted("{} {} {}\n    {}\n", group.count, colored(key.first, style),
                             oneLine(key.second),
                             printable(repeatCommand(report, *group.example))));
  std::string text = sorted.empty() ? "" : "\nBy cause:\n";
  for (const auto &[order, lines] : sorted)
    text += lines;
  return text;
}

} // namespace

std::string printable(std::string_view text) {
  std::string result = toUtf8(text);
  auto isControl = [](unsigned char c) { return (c < ' ' && c != '\n' && c != '\t') || c == 0x7F; };
  std::ranges::replace_if(result, isControl, '?');
  // U+0080 to U+009F are control characters too.
  for (size_t at = 0; (at = result.find('\xC2', at)) != std::string::npos; ++at)
    if (static_cast<unsigned char>(result[at + 1]) < 0xA0)
      result.replace(at, 2, "?");
  return result;
}

std::string oneLine(std::string_view text) {
  std::string result = printable(text);
  std::ranges::replace(result, '\n', '?');
  return result;
}

std::string toText(const Shader &shader, const TerminalStyle &style) {
  std::string text = oneLine(shader.path);
  if (!style.everyCheck)
    text += ": " + colored(shader.status(), style) + (isThin(shader) ? " (thin)" : "");
  else if (!shader.targetEnv.empty())
    text += " (" + oneLine(shader.targetEnv) + ")";
  if (shader.reused)
    text += " (reused)";
  text += "\n";
  for (const Check &check : shader.checks)
    if (style.everyCheck || check.failed(true) || check.isNews(true) ||
        (check.name == "run" && isThin(shader)))
      text += checkLines(check, style);
  return text;
}

std::string toEvidenceText(const Shader &shader) {
  std::string text = shader.path + (shader.reused ? " (reused)\n" : "\n");
  for (const Check &check : shader.checks) {
    text += formatted("  {:10} {}{}{}\n", check.name, toString(check.status),
                      check.reason.empty() ? "" : ": " + check.reason,
                      check.summary.empty() ? "" : formatted(" [{}]", check.summary));
    for (const std::string &note : check.notes)
      text += formatted("{:13}note: {}\n", "", note);
    text += toText(linesOf(check), 13);
  }
  return printable(text);
}

std::string toSummary(const Report &report, const TerminalStyle &style) {
  std::array<size_t, 4> counts{};
  size_t known = 0;
  for (const Shader &shader : report.shaders) {
    ++counts[static_cast<size_t>(shader.status())];
    known += std::ranges::count_if(shader.checks, [&](const Check &check) {
      return check.expectedToFail && check.failed(report.strict);
    });
  }
  std::string last = counted(report.shaders.size(), "shader");
  const char *separator = ": ";
  for (Status status : kStatuses)
    if (size_t count = counts[static_cast<size_t>(status)]; count > 0)
      last += formatted("{}{} {}", std::exchange(separator, ", "), count, colored(status, style));
  if (known > 0)
    last += formatted("; known failures: {}", known);
  if (auto thin = std::ranges::count_if(report.shaders, isThin); thin > 0)
    last += formatted("; thin passes: {}", thin);
  if (auto unchanged = std::ranges::count_if(report.shaders, isUnchanged); unchanged > 0)
    last += formatted("; unchanged by the passes: {}", unchanged);
  if (auto reused = std::ranges::count_if(report.shaders, &Shader::reused); reused > 0)
    last += formatted("; reused: {}", reused);
  last +=
      formatted("; {} never ran", std::ranges::count_if(report.shaders, [](const Shader &shader) {
                  return !shader.find("run") || !shader.find("run")->ran;
                }));
  constexpr ptrdiff_t kManyFailures = 3;
  std::string advice;
  if (auto count = std::ranges::count_if(report.shaders, &Shader::lacksName);
      count >= kManyFailures)
    advice = formatted("\n{} shaders use names that they do not declare. If their build gives each "
                       "its own macros, list\nthose in a manifest, and name that .toml file as the "
                       "input: see docs/projects.md\n",
                       count);
  return "\n" + totals(report) + causes(report, style) + advice + "\n" + last + "\n";
}

std::string progressBar(size_t done, size_t total, size_t failed) {
  constexpr size_t kWidth = 30;
  size_t filled = total == 0 ? kWidth : done * kWidth / total;
  return formatted("[{:.<{}}] {}/{}{}", std::string(filled, '#'), kWidth, done, total,
                   failed > 0 ? formatted(", {} failed", failed) : "");
}

} // namespace spvrt::report
