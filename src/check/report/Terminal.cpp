#include "check/report/Terminal.h"

#include "check/report/Describe.h"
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
  for (size_t i = 0;
       i < check.notes.size() && (style.everyCheck || check.isThin || check.name == "input"); ++i)
    text += "      " + oneLine(check.notes[i]) + "\n";
  return text + toText(linesOf(check), 6);
}

Check abridged(const Shader &shader, Check check) {
  if (repeatsRun(shader, check)) {
    check.reason =
        check.status == Status::Fail
            ? formatted("as above; {}", describeWitness(check.kind == Kind::BitsDiffer ||
                                                        check.kind == Kind::RoundingDiffers))
            : "as above";
    check.summary.clear();
    check.notes.clear();
    check.verdict.reset();
  }
  return check;
}

bool isThin(const Shader &shader) {
  const Check *run = shader.find("run");
  return shader.status() == Status::Pass && run && run->isThin;
}

/// The skipped check for want of which the result of a round trip is not settled, if there is one.
const Check *findSkipped(const Shader &shader) {
  const Check *open = shader.find("mlir") ? shader.findUnsettled() : nullptr;
  return open && open->status == Status::Skipped && !open->expectedToFail ? open : nullptr;
}

} // namespace

bool isVacuous(const Check &check) {
  return check.verdict && check.verdict->proof && !check.verdict->proof->hasOutput;
}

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
    if (style.everyCheck || check.failed(true) || check.isNews(true) || isVacuous(check) ||
        (check.name == "run" && isThin(shader)) || &check == findSkipped(shader))
      text += checkLines(abridged(shader, check), style);
  if (const Check *skipped = findSkipped(shader))
    text += formatted("  The result is not settled, as the {} check was skipped.\n",
                      oneLine(skipped->name));
  return text;
}

std::string toEvidenceText(const Shader &shader) {
  std::string text = shader.path + (shader.reused ? " (reused)\n" : "\n");
  for (const Check &whole : shader.checks) {
    Check check = abridged(shader, whole);
    std::vector<std::string_view> lines = splitLines(check.reason);
    text += formatted("  {:10} {}{}{}\n", check.name, toString(check.status),
                      check.reason.empty() ? "" : formatted(": {}", firstLine(check.reason)),
                      check.summary.empty() ? "" : formatted(" [{}]", check.summary));
    for (size_t index = 1; index < lines.size(); ++index)
      text += formatted("{:13}{}\n", "", lines[index]);
    for (const std::string &note : check.notes)
      text += formatted("{:13}note: {}\n", "", note);
    text += toText(linesOf(check), 13);
  }
  return printable(text);
}

void Summary::add(const Shader &shader) {
  ++shaders;
  ++statuses[static_cast<size_t>(shader.status())];
  thin += isThin(shader);
  unsettled += findSkipped(shader) != nullptr;
  unchanged += std::ranges::any_of(shader.checks, &Check::isUnchanged);
  reused += shader.reused;
  bool hasRun = shader.find("run") && shader.find("run")->ran;
  neverRan += !hasRun;
  passedUnrun += !hasRun && shader.status() == Status::Pass;
  lackingNames += shader.lacksName;
  for (const Check &check : shader.checks) {
    auto row = std::ranges::find(rows, check.name, &Row::check);
    ++(row == rows.end() ? rows.emplace_back(Row{check.name}) : *row)
          .statuses[static_cast<size_t>(check.status)];
    known += check.expectedToFail && check.failed(report.strict);
    if ((check.expectedToFail ? !check.isNews(report.strict) : !check.failed(true)) ||
        repeatsRun(shader, check))
      continue;
    std::string cause = check.expectedToFail ? "listed as a known failure" : causeOf(check);
    if (Cause &group = causes[{check.status, check.name + ": " + cause}]; group.count++ == 0)
      group.command = repeatCommand(report, shader);
  }
}

std::string Summary::table() const {
  std::string text(kNameWidth, ' ');
  for (Status status : kStatuses)
    text += formatted("{:>{}}", toString(status), kStatusWidth);
  for (const Row &row : rows) {
    text += "\n" + oneLine(row.check) + spaces(kNameWidth, row.check);
    for (size_t count : row.statuses)
      text += formatted("{:>{}}", count, kStatusWidth);
  }
  return text + "\n";
}

std::string Summary::listCauses(const TerminalStyle &style) const {
  std::multimap<std::pair<Status, ptrdiff_t>, std::string> sorted;
  for (const auto &[key, cause] : causes)
    sorted.emplace(std::pair{key.first, -static_cast<ptrdiff_t>(cause.count)},
                   formatted("{} {} {}\n    {}\n", cause.count, colored(key.first, style),
                             oneLine(key.second), printable(cause.command)));
  std::string text = sorted.empty() ? "" : "\nBy cause:\n";
  for (const auto &[order, lines] : sorted)
    text += lines;
  return text;
}

std::string Summary::toText(const TerminalStyle &style) const {
  std::string last = counted(shaders, "shader");
  const char *separator = ": ";
  for (Status status : kStatuses)
    if (size_t count = statuses[static_cast<size_t>(status)]; count > 0)
      last += formatted("{}{} {}", std::exchange(separator, ", "), count, colored(status, style));
  for (auto [name, count] :
       {std::pair("known failures", known), std::pair("thin passes", thin),
        std::pair("not settled", unsettled), std::pair("unchanged by the passes", unchanged),
        std::pair("reused", reused)})
    if (count > 0)
      last += formatted("; {}: {}", name, count);
  last += formatted("; {} never ran", neverRan);
  if (passedUnrun != 0)
    last += formatted(", {} of the passes among them", passedUnrun);
  constexpr size_t kManyFailures = 3;
  std::string advice;
  if (lackingNames >= kManyFailures)
    advice = formatted("\n{} shaders use names that they do not declare. If their build gives each "
                       "its own macros, list\nthose in a manifest, and name that .toml file as the "
                       "input: see docs/projects.md\n",
                       lackingNames);
  return "\n" + table() + listCauses(style) + advice + "\n" + last + "\n";
}

std::string toSummary(const Report &report, const TerminalStyle &style) {
  Summary summary(report);
  for (const Shader &shader : report.shaders)
    summary.add(shader);
  return summary.toText(style);
}

std::string progressBar(size_t done, size_t total, size_t failed) {
  constexpr size_t kWidth = 30;
  size_t filled = total == 0 ? kWidth : done * kWidth / total;
  return formatted("[{:.<{}}] {}/{}{}", std::string(filled, '#'), kWidth, done, total,
                   failed > 0 ? formatted(", {} failed", failed) : "");
}

} // namespace spvrt::report
