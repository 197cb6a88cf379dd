#include "CorpusRun.h"

#include "Commands.h"
#include "Workers.h"
#include "check/corpus/Emit.h"
#include "check/report/Describe.h"
#include "check/report/Formats.h"
#include "check/report/Journal.h"
#include "run/judge/Runner.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <csignal>
#include <iostream>

#include <unistd.h>

namespace spvrt::tool {
namespace {

/// With at most this many shaders, a web page shows the stages of all.
constexpr size_t kFewShaders = 20;

class Checker {
public:
  Checker(CorpusArguments &arguments, const CLI::App &command)
      : arguments(arguments), command(command) {
    report.options = verdictOptions(command);
    report.command = arguments.against.empty() ? "" : command.get_name();
    report.strict = arguments.report.strict;
  }

  int run() {
    if (Result<> checked = check(); !checked) {
      showProgress("");
      return fail(checked.error());
    }
    if (entries.size() != 1)
      arguments.report.terminal() << summary.toText(style);
    arguments.report.terminal().flush();
    int status = arguments.report.conclude(report);
    if (!report.complete) {
      std::cerr << "interrupted after " << summary.shaderCount() << " of " << entries.size()
                << " shaders"
                << (arguments.report.json.empty()
                        ? ""
                        : "; go on with --resume " + arguments.report.json)
                << "\n";
      return 128 + stopSignal();
    }
    if (stopSignal() == SIGPIPE)
      return 128 + SIGPIPE;
    if (!report.shard) // Another shard may have the shaders that it fits.
      if (Result<> fitted = corpus::checkOverrides(entries, report.shaders,
                                                   arguments.corpus.pool.checks.run.inputs);
          !fitted)
        return fail(fitted.error());
    int written = arguments.emitGlsl.empty() ? ExitSuccess : writeGlsl();
    return status == ExitUndecided && written != ExitSuccess ? written : std::max(status, written);
  }

private:
  Result<> check() {
    arguments.report.stdoutIsTaken = arguments.emitGlsl == "-";
    SPVRT_TRY(arguments.report.prepare());
    SPVRT_TRY(findShaders());
    SPVRT_TRY(protectInputs());
    report.environment = describeEnvironment(arguments.corpus.pool.checks);
    SPVRT_TRY(readEarlierRun());
    chooseDetails();
    SPVRT_TRY(corpus::clearEmitted(entries, arguments.corpus.emitSpirv));

    catchStopSignals();
    report::Journal journal(arguments.report.json, report);
    Result<> spared;
    size_t done = 0, failed = 0;
    auto onFinished = [&](const report::Shader &shader) {
      if (spared && (spared = arguments.report.outputs.spareAll(shader.dependencies)))
        journal.add(shader);
      failed += shader.status() == Status::Fail;
      showProgress(report::progressBar(++done, entries.size(), failed));
    };
    auto shaders =
        corpus::checkAll(entries, arguments.corpus,
                         {[&](report::Shader &shader) { show(shader); }, onFinished,
                          [&] { return stopSignal() != 0 || !spared; },
                          [&](const report::Shader &shader) { return isNeededAtEnd(shader); }});
    if (!spared)
      return spared.error();
    if (!shaders)
      return shaders.error();
    showProgress("");
    report.shaders = std::move(*shaders);
    report.complete = summary.shaderCount() == entries.size();
    return {};
  }

  /// The others are dropped, so that a large corpus takes little memory.
  bool isNeededAtEnd(const report::Shader &shader) const {
    return arguments.report.needs(shader) || shader.unusedOverrides || !arguments.emitGlsl.empty();
  }

  Result<> findShaders() {
    Result<corpus::Entries> found = arguments.findSubjects(command);
    if (!found)
      return found.error();
    entries = std::move(*found);
    style = arguments.report.style();
    style.everyCheck = arguments.verbose || entries.size() <= arguments.inputs.size();
    hasProgressBar = !style.everyCheck && isatty(STDERR_FILENO);
    if ((report.shard = arguments.shard))
      corpus::keepShard(entries, *report.shard);
    if (!arguments.emitGlsl.empty() && entries.size() != 1)
      return Error{ErrorKind::Usage, "error: --emit-glsl takes exactly one shader"};
    return {};
  }

  Result<> readEarlierRun() {
    auto findDevice = [&] {
      run::Session session;
      plan::DeviceInfo device;
      if (session.runner().connect(arguments.corpus.pool.checks.run))
        device = session.runner().device();
      return report::nameDevice(device.name, device.driver);
    };
    Result<report::EarlierRun> earlier =
        report::EarlierRun::read(arguments.resume, report, findDevice);
    if (!earlier)
      return earlier.error();
    if (!earlier->note.empty())
      std::cerr << report::printable(earlier->note) << "\n";
    arguments.corpus.earlier = std::move(*earlier);
    return {};
  }

  Result<> protectInputs() {
    Outputs &outputs = arguments.report.outputs;
    SPVRT_TRY(outputs.add(arguments.emitGlsl, "--emit-glsl"));
    if (!arguments.corpus.keep.empty())
      for (const corpus::Entry &entry : entries.all())
        SPVRT_TRY(outputs.add(std::filesystem::path(arguments.corpus.keep) / entry.name, "--keep"));
    SPVRT_TRY(corpus::addEmitted(entries, arguments.corpus.emitSpirv, outputs));
    for (const std::string &plugin : arguments.corpus.pool.checks.transforms.passOptions.plugins)
      SPVRT_TRY(outputs.spare(plugin));
    if (std::error_code ignored;
        arguments.resume != arguments.report.json &&
        !std::filesystem::equivalent(arguments.resume, arguments.report.json, ignored))
      SPVRT_TRY(outputs.spare(arguments.resume));
    SPVRT_TRY(outputs.spare(arguments.report.expect));
    return spareInputs(outputs, entries);
  }

  void chooseDetails() {
    corpus::CorpusOptions &corpus = arguments.corpus;
    corpus.lines = arguments.report.needsAllLines() ? Lines::Always : Lines::IfInDoubt;
    bool hasPage = !arguments.report.html.empty();
    if (hasPage && entries.size() <= kFewShaders)
      corpus.details = Details::Always;
    else if (std::erase(corpus.detailPatterns, "failed") > 0 || hasPage)
      corpus.details = Details::IfFailed;
    if (!arguments.emitGlsl.empty() && corpus.details != Details::Always)
      corpus.details = corpus.details == Details::Never ? Details::TextOnly : Details::Always;
  }

  void showProgress(const std::string &bar) const {
    if (hasProgressBar)
      tool::showProgress(bar);
  }

  void show(report::Shader &shader) {
    arguments.report.expectations.mark(shader);
    summary.add(shader);
    auto needsAttention = [](const report::Check &check) {
      return check.isNews(true) || check.isThin || report::isVacuous(check);
    };
    if (hasProgressBar && std::ranges::none_of(shader.checks, needsAttention) &&
        !isUnsettled(shader))
      return;
    showProgress("");
    // Diagnostics go to standard error whole and unindented, where editors look for them.
    report::Shader shown{shader.path, "", shader.targetEnv, shader.checks};
    shown.reused = shader.reused;
    std::string diagnostics;
    if (report::Check &input = shown.checks.front();
        style.everyCheck && report::isDiagnostic(input.kind)) {
      diagnostics = report::printable(input.reason) + "\n";
      input.reason = std::string(splitDiagnostic(input.reason).text);
    }
    std::cerr << diagnostics;
    arguments.report.terminal() << report::toText(shown, style) << std::flush;
  }

  int writeGlsl() const {
    const report::Shader &shader = report.shaders.front();
    auto stage = std::ranges::find_if(shader.stages, &report::Stage::isFinalGlsl);
    const report::Check *check = shader.find("glsl");
    if (stage == shader.stages.end() || !check || check->status != Status::Pass)
      return fail({ErrorKind::Unsupported,
                   shader.path + ": error: no GLSL is written, as the glsl check did not pass"});
    if (auto failed = std::ranges::find(shader.checks, Status::Fail, &report::Check::status);
        failed != shader.checks.end())
      return fail({ErrorKind::Unsupported,
                   formatted("{}: error: no GLSL is written, as the {} check failed", shader.path,
                             failed->name)});
    Result<> written = writeFile(arguments.emitGlsl, stage->content);
    return written ? ExitSuccess : fail(written.error());
  }

  CorpusArguments &arguments;
  const CLI::App &command;
  report::Report report;
  report::Summary summary{report};
  report::TerminalStyle style;
  corpus::Entries entries;
  bool hasProgressBar = false;
};

report::Shard parseShard(const std::string &text) {
  report::Shard shard;
  char slash = 0;
  std::istringstream stream(text);
  if (!(stream >> shard.index >> slash >> shard.count) || !stream.eof() || slash != '/' ||
      text.find('-') != std::string::npos || shard.index < 1 || shard.index > shard.count)
    throw CLI::ValidationError("--shard", "expected I/N with I from 1 to N, not '" + text + "'");
  return shard;
}

} // namespace

std::vector<std::string> verdictOptions(const CLI::App &parser, bool withInput) {
  std::vector<std::string> words;
  for (const CLI::Option *option : parser.get_options()) {
    const std::string &group = option->get_group();
    if (option->count() == 0 ||
        !((withInput && group == "Input") || group == "Checks" || group == "Run"))
      continue;
    if (option->get_items_expected_max() == 0) {
      words.push_back(option->get_name());
      continue;
    }
    for (const std::string &value : option->results())
      words.insert(words.end(), {option->get_name(), value});
  }
  return words;
}

void addCorpusOptions(CLI::App &app, CorpusArguments &arguments) {
  const std::string group = "Corpus";
  addJobsOption(app, arguments.corpus.pool);
  app.add_option_function<std::string>(
         "--shard", [&arguments](const std::string &text) { arguments.shard = parseShard(text); },
         "Check only the I-th of N parts, counted from 1")
      ->type_name("I/N")
      ->group(group);
  app.add_option("--resume", arguments.resume,
                 "Reuse the verdicts of this JSON report that still hold")
      ->type_name("FILE")
      ->group(group);
  app.add_flag("-v,--verbose", arguments.verbose, "Show every check of the shaders in folders")
      ->group(group);
  addReportOptions(app, arguments.report);
  app.add_option("--details", arguments.corpus.detailPatterns,
                 "Put the stages of matching shaders, or of 'failed' ones, in JSON and HTML")
      ->type_name("GLOB")
      ->allow_extra_args(false)
      ->group("Report");
}

bool CorpusArguments::isPlainPair() const {
  return !corpus::isCollection(inputs.front()) && !corpus::isCollection(against) && !shard &&
         !report.strict &&
         (resume + report.junit + report.html + report.sarif + report.lcov + report.expect +
          report.writeExpect)
             .empty();
}

Result<corpus::Entries> CorpusArguments::findSubjects(const CLI::App &command) {
  Result<corpus::Entries> found = tool::findSubjects(
      inputs, against, {corpus.keep, corpus.emitSpirv}, corpus.pool.checks, command);
  if (!found || sides == SideOptions())
    return found;
  corpus::Entries entries;
  for (corpus::Entry entry : found->all()) {
    for (corpus::ShaderFile *version :
         std::array<corpus::ShaderFile *, 2>{&entry, &entry.against}) {
      auto own = std::make_shared<RoundTripOptions>(version->options ? *version->options
                                                                     : corpus.pool.checks);
      SPVRT_TRY(applyInputOptions(sides[version == &entry.against], own->input));
      version->options = std::move(own);
    }
    entries.add(std::move(entry));
  }
  return entries;
}

int runCorpus(CorpusArguments &arguments, const CLI::App &command) {
  return Checker(arguments, command).run();
}

} // namespace spvrt::tool
