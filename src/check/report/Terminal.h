#pragma once

#include "spvrt/Check.h"

namespace spvrt::report {

struct TerminalStyle {
  bool color = false;
  /// A line for every check, and not only for those that need attention.
  bool everyCheck = false;
};

/// `text` with no character that a terminal would act on, but line feeds and tabs.
std::string printable(std::string_view text);

/// The same without line feeds.
std::string oneLine(std::string_view text);

/// Whether it is a proof of a shader that does nothing, which is shown although it passes.
bool isVacuous(const Check &check);

/// The lines for one shader.
std::string toText(const Shader &shader, const TerminalStyle &style);

/// The lines of `compare` and of a bundle's replay: each check with its evidence and notes.
std::string toEvidenceText(const Shader &shader);

/// The totals, and the failures by cause, each with a command that repeats one of them. It holds no
/// shader, so that a run need not keep any.
class Summary {
public:
  /// `report` gives the options of the run. Its shaders are not added.
  explicit Summary(const Report &report) : report(report) {}

  void add(const Shader &shader);
  size_t shaderCount() const { return shaders; }
  std::string toText(const TerminalStyle &style) const;

private:
  using ByStatus = std::array<size_t, 4>;
  struct Row {
    std::string check;
    ByStatus statuses{};
  };
  struct Cause {
    size_t count = 0;
    std::string command;
  };

  std::string table() const;
  std::string listCauses(const TerminalStyle &style) const;

  const Report &report;
  std::vector<Row> rows;
  std::map<std::pair<Status, std::string>, Cause> causes;
  ByStatus statuses{};
  size_t shaders = 0, known = 0, thin = 0, unsettled = 0, unchanged = 0, reused = 0, neverRan = 0,
         passedUnrun = 0, lackingNames = 0;
};

/// The Summary of all shaders of a report.
std::string toSummary(const Report &report, const TerminalStyle &style);

/// One line, without a line feed.
std::string progressBar(size_t done, size_t total, size_t failed);

} // namespace spvrt::report
