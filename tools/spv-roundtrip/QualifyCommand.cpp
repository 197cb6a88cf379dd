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
#include "support/Text.h"

#include <chrono>
#include <iostream>

#include <unistd.h>

namespace spvrt::tool {
namespace {

namespace fs = std::filesystem;
using namespace qualify;
using qualify::Subject;

struct Arguments {
  std::vector<std::string> inputs;
  std::string output;
  corpus::PoolOptions pool;
};

corpus::Entries toEntries(std::span<const Subject> subjects) {
  corpus::Entries entries;
  for (const Subject &subject : subjects)
    entries.add(subject.entry);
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
    std::vector<report::EarlierRun> verdicts;
    for (const Phase &phase : phases) {
      Result<report::EarlierRun> read = readVerdicts(phase);
      if (!read)
        return read.error();
      verdicts.push_back(std::move(*read));
      // What an earlier run has found stays in the report until its phase comes again.
      auto known = std::ranges::find(earlier.phases, phase.name, &PhaseResult::name);
      result.phases.push_back(known == earlier.phases.end() ? PhaseResult{phase.name} : *known);
      result.phases.back().shaders = phase.subjects.size();
    }

    std::cout << report::printable(formatted("device: {}, {}\n", result.device, result.driver))
              << (result.lavapipe.empty() ? "no other lavapipe is there to compare it with\n" : "")
              << "\n"
              << headOfRows() << std::flush;
    SPVRT_TRY(createFolder(folder));
    SPVRT_TRY(save());
    SPVRT_TRY(createFolder(folder / "phases"));
    for (size_t index = 0; index < phases.size() && !stopSignal(); ++index) {
      // What has given no result on the device has none to compare, and may have harmed it.
      if (phases[index].type == Phase::Type::AgainstLavapipe)
        std::erase_if(phases[index].subjects,
                      [&](const Subject &each) { return !passed.contains(each.entry.label()); });
      SPVRT_TRY(runPhase(phases[index], std::move(verdicts[index]), result.phases[index]));
      SPVRT_TRY(save());
      std::cout << toRow(result.phases[index]) << std::flush;
    }
    if (stopSignal())
      return {};
    SPVRT_TRY(corpus::checkOverrides(overridden, overriddenShaders, options.run.inputs));
    result.isComplete = true;
    return save();
  }

  Result<> describeDevices() {
    Result<plan::DeviceInfo> device = findDevice(options.run);
    if (!device)
      return device.error();
    result = {std::string(report::toolVersion()), device->name, device->driver, device->apiVersion};
    result.options = verdictOptions(command);
    result.inputs = arguments.inputs;
    if (auto other = findDevice({.device = "lavapipe"}); other && other->index != device->index)
      lavapipe = std::move(*other);
    result.lavapipe = lavapipe.driver;
    return {};
  }

  Result<> readEarlierRun() {
    auto refuse = [&](const std::string &why) {
      return Error{ErrorKind::Usage, formatted("{}: error: {}", folder.string(), why)};
    };
    std::error_code ignored;
    if (!fs::exists(reportFile(), ignored))
      return !fs::exists(folder, ignored) ||
                     (fs::is_directory(folder) && fs::is_empty(folder, ignored))
                 ? Result<>()
                 : refuse("it is neither empty nor an earlier qualification");
    if (fs::is_empty(reportFile(), ignored)) // As after a reset of the machine.
      return {};
    Result<Qualification> read = Qualification::read(reportFile());
    if (!read)
      return read.error();
    earlier = std::move(*read);
    if (earlier.device != result.device || earlier.driver != result.driver)
      return refuse(formatted("it holds the qualification of {}, {}; name another folder",
                              earlier.device, earlier.driver));
    for (const std::string &input : earlier.inputs)
      if (std::ranges::count(result.inputs, input, report::toUtf8) == 0)
        return refuse(formatted(
            "it was made with the input {}; give that too, or name another folder", input));
    return {};
  }

  Result<> addUsersShaders(std::vector<Subject> &subjects) {
    auto found = findSubjects(arguments.inputs, "", {folder}, options, command);
    if (!found)
      return found.error();
    Outputs outputs;
    SPVRT_TRY(outputs.add(folder, "-o"));
    SPVRT_TRY(spareInputs(outputs, *found));
    for (corpus::Entry entry : found->all()) {
      if (corpus::isStream(entry.path))
        return Error{ErrorKind::Usage,
                     entry.path +
                         ": error: qualify reads its inputs more than once, so save it as a file"};
      if (entry.options && entry.options->run.device != options.run.device)
        return Error{
            ErrorKind::Usage,
            entry.origin +
                ": error: its manifest names a device; choose the one to qualify with --device"};
      subjects.push_back({std::move(entry)});
    }
    return {};
  }

  /// Adds the user's shaders, finds the stages of all without a device, and leaves out those that
  /// cannot be read.
  Result<std::vector<Subject>> survey(std::vector<Subject> all) {
    if (!arguments.inputs.empty())
      SPVRT_TRY(addUsersShaders(all));
    corpus::CorpusOptions corpus{.pool = arguments.pool, .purpose = Job::Purpose::Survey};
    auto shaders = corpus::checkAll(toEntries(all), corpus,
                                    {.onShader = [](auto &) {}, .shouldStop = stopSignal});
    if (!shaders)
      return shaders.error();
    std::vector<Subject> subjects;
    for (size_t index = 0; index < shaders->size() && !stopSignal(); ++index) {
      const report::Shader &shader = (*shaders)[index];
      const report::Check &input = shader.checks.front();
      all[index].stages = shader.shaderStages;
      if (input.status == Status::Pass)
        subjects.push_back(std::move(all[index]));
      else if (shader.usageError)
        return Error{ErrorKind::Usage, input.reason};
      else if (all[index].demand != Demand::None)
        return Error{ErrorKind::System, formatted("{}: error: {}", shader.path, input.reason)};
      else
        result.leftOut[shader.path] = input.reason;
    }
    return subjects;
  }

  fs::path fileOf(const Phase &phase) const { return folder / "phases" / (phase.name + ".json"); }

  report::Report emptyReport(const Phase &phase) const {
    return {.options = result.options,
            .environment = describeEnvironment(options),
            .command = phase.type == Phase::Type::RoundTrip ? "" : "compare"};
  }

  Result<report::EarlierRun> readVerdicts(const Phase &phase) const {
    // A GPU that hangs can take the machine with it, in the middle of a write.
    if (!report::readReport(fileOf(phase)))
      return report::EarlierRun();
    return report::EarlierRun::read(fileOf(phase), emptyReport(phase),
                                    [&] { return devicesOf(phase); });
  }

  Result<> runPhase(const Phase &phase, report::EarlierRun verdicts, PhaseResult &outcome) {
    auto start = std::chrono::steady_clock::now();
    corpus::CorpusOptions corpus{
        .pool = arguments.pool, .earlier = std::move(verdicts), .lines = Lines::IfInDoubt};
    report::Report report = emptyReport(phase);
    report::Journal journal(fileOf(phase), report);
    size_t done = 0, reused = 0;
    auto onFinished = [&](const report::Shader &shader) {
      journal.add(shader);
      reused += shader.reused;
      showProgress(phase.name + " " + report::progressBar(++done, phase.subjects.size(), 0));
    };
    auto shaders = corpus::checkAll(toEntries(phase.subjects), corpus,
                                    {[](auto &) {}, onFinished, stopSignal});
    showProgress("");
    if (!shaders)
      return shaders.error();
    report.shaders = std::move(*shaders);
    report.complete = report.shaders.size() == phase.subjects.size();
    SPVRT_TRY(writeFile(fileOf(phase), report::toJson(report)));
    outcome = {phase.name, phase.subjects.size(), reused > 0 ? outcome.seconds : 0};
    SPVRT_TRY(assess(phase, report, outcome));
    outcome.seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return {};
  }

  Result<> assess(const Phase &phase, const report::Report &report, PhaseResult &outcome) {
    auto subject = phase.subjects.begin();
    for (const report::Shader &shader : report.shaders) {
      while (subject->entry.label() != shader.path) // After a stop, some are missing.
        ++subject;
      const auto &[entry, demand, stages] = *subject++;
      if (shader.unusedOverrides && phase.type == Phase::Type::RoundTrip) {
        overridden.add(entry);
        overriddenShaders.push_back(shader);
      }
      if (const report::Check *run = shader.find("run"); run && run->status == Status::Pass)
        passed.insert(shader.path);
      Finding *finding = outcome.add(shader, phase.type, demand);
      if (!finding)
        continue;
      finding->command = report::repeatCommand(report, shader);
      if (finding->type == Finding::Type::Difference)
        continue;
      fs::path file = entry.against.path.empty() ? entry.path : entry.against.path;
      fs::path name = fs::path("bundles") / phase.name /
                      (file.filename().string() + "-" + digestOf(entry.label()).substr(0, 8));
      Result<bool> written = writeBundle(entry, folder / name);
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
    if (phase.type == Phase::Type::AgainstLavapipe) {
      verdict.againstDevice = lavapipe.name;
      verdict.againstDriver = lavapipe.driver;
    }
    return report::deviceOf({.verdict = std::make_shared<Verdict>(verdict)});
  }

  fs::path reportFile() const { return folder / "qualification.json"; }
  Result<> save() const { return writeFile(reportFile(), result.toJson()); }

  Arguments &arguments;
  RoundTripOptions &options;
  const CLI::App &command;
  fs::path folder;
  Qualification result, earlier;
  /// Empty unless it is a second device.
  plan::DeviceInfo lavapipe;
  /// The labels of the shaders whose `run` has passed.
  std::set<std::string> passed;
  /// The shaders that ran with overrides of their inputs.
  corpus::Entries overridden;
  std::vector<report::Shader> overriddenShaders;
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
  parser->footer("Exit status: 0 qualified, 1 a failure, 2 wrong usage, 3 other trouble "
                 "or no pass.\n\nExample:\n  spv-roundtrip qualify shaders -o qualification");
  return {parser, [arguments, parser] { return Qualifier(*arguments, *parser).run(); }};
}

} // namespace spvrt::tool
