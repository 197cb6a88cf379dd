#include "Commands.h"
#include "CorpusRun.h"
#include "Options.h"
#include "RunOptions.h"
#include "Workers.h"
#include "check/qualify/Qualification.h"
#include "check/report/Formats.h"
#include "check/report/Journal.h"
#include "run/bundle/Bundle.h"
#include "run/judge/Runner.h"
#include "support/Files.h"
#include "support/Format.h"

#include <chrono>
#include <iostream>

#include <unistd.h>

namespace spvrt::tool {
namespace {

namespace fs = std::filesystem;
using namespace qualify;

struct Arguments {
  std::vector<std::string> inputs;
  std::string output;
  corpus::PoolOptions pool;
};

corpus::Entries toEntries(std::span<const corpus::Entry> list) {
  corpus::Entries entries;
  for (const corpus::Entry &entry : list)
    entries.add(entry);
  return entries;
}

/// The device that runs with these options use.
Result<plan::DeviceInfo> findDevice(const run::Options &options) {
  run::Session session;
  SPVRT_TRY(session.runner().connect(options));
  return session.runner().device();
}

class Qualifier {
public:
  Qualifier(Arguments &arguments, const CLI::App &command)
      : arguments(arguments), options(arguments.pool.checks), command(command),
        folder(arguments.output) {}

  int run() {
    if (Result<> ran = runPhases(); !ran)
      return fail(ran.error());
    std::cout << result.conclusion(folder);
    switch (result.outcome()) {
    case Qualification::Outcome::Qualified:
      return ExitSuccess;
    case Qualification::Outcome::Failed:
      return ExitFailed;
    case Qualification::Outcome::Undecided:
      return ExitUndecided;
    default:
      return 128 + stopSignal();
    }
  }

private:
  Result<> runPhases() {
    SPVRT_TRY(describeDevices());
    SPVRT_TRY(readEarlierRun());
    Result<OwnShaders> own = OwnShaders::find(options.run);
    if (!own)
      return own.error();
    catchStopSignals();
    Result<std::vector<Subject>> subjects = survey(own->gallery);
    if (!subjects || stopSignal())
      return subjects ? Result<>() : subjects.error();
    std::vector<Phase> phases = planPhases(*subjects, *own, options, !result.lavapipe.empty());
    for (const Phase &phase : phases)
      result.phases.push_back({phase.name, phase.entries.size(), earlierSeconds[phase.name]});

    std::cout << report::printable(formatted("device: {}, {}\n", result.device, result.driver))
              << (result.lavapipe.empty() ? "no other lavapipe is there to compare it with\n" : "")
              << "\n"
              << headOfRows() << std::flush;
    SPVRT_TRY(createFolder(folder));
    SPVRT_TRY(save());
    SPVRT_TRY(createFolder(folder / "phases"));
    for (size_t index = 0; index < phases.size() && !stopSignal(); ++index) {
      SPVRT_TRY(runPhase(phases[index], result.phases[index]));
      SPVRT_TRY(save());
      std::cout << toRow(result.phases[index]) << std::flush;
    }
    return {};
  }

  Result<> describeDevices() {
    Result<plan::DeviceInfo> device = findDevice(options.run);
    if (!device)
      return device.error();
    result = {std::string(report::toolVersion()), device->name, device->driver, device->apiVersion};
    result.options = verdictOptions(command);
    if (auto other = findDevice({.device = "lavapipe"}); other && other->index != device->index)
      result.lavapipe = other->driver;
    return {};
  }

  Result<> readEarlierRun() {
    if (std::error_code ignored; !fs::exists(reportFile(), ignored)) {
      if (!fs::exists(folder, ignored) ||
          (fs::is_directory(folder) && fs::is_empty(folder, ignored)))
        return {};
      return Error{ErrorKind::Usage,
                   folder.string() + ": error: it is neither empty nor an earlier qualification"};
    }
    Result<Qualification> earlier = Qualification::read(reportFile());
    if (!earlier)
      return earlier.error();
    if (earlier->device != result.device || earlier->driver != result.driver)
      return Error{ErrorKind::Usage,
                   formatted("{}: error: it holds the qualification of {}, {}; name another folder",
                             folder.string(), earlier->device, earlier->driver)};
    if (earlier->options != result.options)
      return Error{ErrorKind::Usage,
                   formatted("{}: error: it was made with other options: {}", folder.string(),
                             report::repeatCommand(
                                 {.options = earlier->options, .command = command.get_name()},
                                 {"INPUT..."}))};
    for (const PhaseResult &phase : earlier->phases)
      earlierSeconds[phase.name] = phase.seconds;
    return {};
  }

  /// Adds the user's shaders, and finds the stages of all without a device.
  Result<std::vector<Subject>> survey(std::vector<corpus::Entry> list) {
    if (!arguments.inputs.empty()) {
      auto found = findSubjects(arguments.inputs, "", folder, options, command);
      if (!found)
        return found.error();
      Outputs outputs;
      SPVRT_TRY(outputs.add(folder, "-o"));
      SPVRT_TRY(spareInputs(outputs, *found));
      std::ranges::copy(found->all(), std::back_inserter(list));
    }
    corpus::CorpusOptions corpus{.pool = arguments.pool, .purpose = Job::Purpose::Survey};
    auto shaders = corpus::checkAll(toEntries(list), corpus,
                                    {.onShader = [](auto &) {}, .shouldStop = stopSignal});
    if (!shaders)
      return shaders.error();
    std::vector<Subject> subjects;
    for (size_t index = 0; index < shaders->size() && !stopSignal(); ++index) {
      const report::Shader &shader = (*shaders)[index];
      if (shader.usageError)
        return Error{ErrorKind::Usage, shader.checks.front().reason};
      subjects.push_back({std::move(list[index]), shader.shaderStages});
    }
    return subjects;
  }

  Result<> runPhase(const Phase &phase, PhaseResult &outcome) {
    auto start = std::chrono::steady_clock::now();
    fs::path file = folder / "phases" / (phase.name + ".json");
    report::Report report{.options = result.options,
                          .environment = describeEnvironment(options),
                          .command = phase.type == Phase::Type::RoundTrip ? "" : "compare"};
    auto earlier = report::EarlierRun::read(file, report, [&] { return devicesOf(phase); });
    if (!earlier)
      return earlier.error();
    corpus::CorpusOptions corpus{
        .pool = arguments.pool, .earlier = std::move(*earlier), .lines = Lines::IfInDoubt};

    report::Journal journal(file, report);
    size_t done = 0, reused = 0;
    auto onFinished = [&](const report::Shader &shader) {
      journal.add(shader);
      reused += shader.reused;
      showProgress(phase.name + " " + report::progressBar(++done, phase.entries.size(), 0));
    };
    auto shaders =
        corpus::checkAll(toEntries(phase.entries), corpus, {[](auto &) {}, onFinished, stopSignal});
    showProgress("");
    if (!shaders)
      return shaders.error();
    report.shaders = std::move(*shaders);
    report.complete = report.shaders.size() == phase.entries.size();
    SPVRT_TRY(writeFile(file, report::toJson(report)));
    SPVRT_TRY(assess(phase, report, outcome));
    std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    outcome.seconds = (reused > 0 ? outcome.seconds : 0) + seconds.count();
    return {};
  }

  Result<> assess(const Phase &phase, const report::Report &report, PhaseResult &outcome) {
    std::error_code ignored;
    fs::remove_all(folder / "bundles" / phase.name, ignored);
    auto entry = phase.entries.begin();
    for (const report::Shader &shader : report.shaders) {
      entry = std::ranges::find(entry, phase.entries.end(), shader.path, &corpus::Entry::label);
      Finding *finding = outcome.add(shader, phase.type);
      if (!finding)
        continue;
      finding->command = report::repeatCommand(report, shader);
      if (finding->type == Finding::Type::Difference)
        continue;
      fs::path name =
          fs::path("bundles") / phase.name /
          formatted("{}-{}", outcome.findings.size(), fs::path(entry->path).filename().string());
      Result<bool> written = writeBundle(*entry, folder / name);
      if (!written)
        return written.error();
      finding->bundle = *written ? name : "";
    }
    return {};
  }

  /// False if the runs of the shader cannot be prepared.
  Result<bool> writeBundle(const corpus::Entry &entry, const fs::path &place) const {
    corpus::CorpusOptions corpus{.pool = arguments.pool, .purpose = Job::Purpose::Bundle};
    auto shaders = corpus::checkAll(corpus::Entries(entry), corpus, {[](auto &) {}});
    if (!shaders)
      return shaders.error();
    if (shaders->front().stages.empty())
      return false;
    auto writer = run::BundleWriter::create(place, entry.optionsOver(options).run);
    if (!writer)
      return writer.error();
    SPVRT_TRY(writer->add(entry.label(), shaders->front().stages.front().content));
    SPVRT_TRY(writer->finish());
    return true;
  }

  std::string devicesOf(const Phase &phase) const {
    Verdict verdict{.device = result.device, .driver = result.driver};
    if (phase.type == Phase::Type::AgainstLavapipe)
      if (auto other = findDevice({.device = "lavapipe"})) {
        verdict.againstDevice = other->name;
        verdict.againstDriver = other->driver;
      }
    return report::deviceOf({.verdict = std::make_shared<Verdict>(verdict)});
  }

  static void showProgress(const std::string &line) {
    if (isatty(STDERR_FILENO))
      std::cerr << "\r\033[K" + line;
  }

  fs::path reportFile() const { return folder / "qualification.json"; }
  Result<> save() const { return writeFile(reportFile(), result.toJson()); }

  Arguments &arguments;
  RoundTripOptions &options;
  const CLI::App &command;
  fs::path folder;
  Qualification result;
  std::map<std::string, double> earlierSeconds;
};

} // namespace

Command addQualifyCommand(CLI::App &app) {
  auto arguments = std::make_shared<Arguments>();
  CLI::App *parser = app.add_subcommand(
      "qualify", "Try a device on the tool's own shaders and on yours, the risky stages last");
  parser->add_option("INPUT", arguments->inputs, "More shaders, folders to search, or manifests");
  parser->add_option("-o,--output", arguments->output, "The folder to write, or to go on with")
      ->type_name("DIR")
      ->required();
  addInputOptions(*parser, arguments->pool.checks.input);
  addRunOptions(*parser, arguments->pool.checks.run,
                {run::Scope::Launch, run::Scope::Comparison, run::Scope::Device});
  addWorkerOptions(*parser, arguments->pool);
  addJobsOption(*parser, arguments->pool);
  parser->footer("Exit status: 0 qualified, 1 a failure, 2 wrong usage, 3 trouble with the driver "
                 "or no pass.\n\nExample:\n  spv-roundtrip qualify shaders -o qualification");
  return {parser, [arguments, parser] { return Qualifier(*arguments, *parser).run(); }};
}

} // namespace spvrt::tool
