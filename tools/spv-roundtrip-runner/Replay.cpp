#include "Replay.h"

#include "Workers.h"
#include "check/report/Describe.h"
#include "check/report/Formats.h"
#include "check/report/Journal.h"
#include "check/report/Resume.h"
#include "check/report/Terminal.h"
#include "run/bundle/Bundle.h"
#include "run/judge/Judge.h"
#include "run/judge/Runner.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Outputs.h"
#include "support/Watchdog.h"

#include <iostream>
#include <set>

namespace spvrt::runner {
namespace {

namespace fs = std::filesystem;

int fail(const Error &error) {
  std::cerr << report::printable(error.message) << "\n";
  return ExitUsage;
}

Result<> protectBundle(const Arguments &arguments) {
  Outputs outputs;
  SPVRT_TRY(outputs.addReport(arguments.json, "--json", ".json", "{"));
  std::error_code code;
  for (fs::recursive_directory_iterator it(fs::path(arguments.bundle) / "shaders", code);
       !code && it != end(it); it.increment(code))
    SPVRT_TRY(outputs.spare(it->path()));
  return outputs.spare(fs::path(arguments.bundle) / "bundle.json");
}

/// Reads a shader and judges it. Returns a report on it alone, as JSON.
Result<std::string> judge(const run::BundleReader &bundle, size_t index, run::Runner &runner,
                          const run::Options &options) {
  Result<plan::Workload> shader = bundle.read(index);
  if (!shader)
    return shader.error();
  SPVRT_TRY(runner.connect(options));
  auto verdicts =
      run::judge(shader->jobs, shader->checks.size(), {.reference = runner, .options = options});
  if (!verdicts)
    return verdicts.error();
  report::Shader entry{.path = shader->path, .digest = bundle.lastDigest()};
  for (size_t check = 0; check < verdicts->size(); ++check)
    entry.checks.push_back(report::describe(shader->checks[check], (*verdicts)[check]));
  return report::toJson(report::Report{.shaders = {std::move(entry)}});
}

Result<std::string> nameDevice(const run::Options &options) {
  run::Runner runner(currentExecutable());
  SPVRT_TRY(runner.connect(options));
  return report::nameDevice(runner.device().name, runner.device().driver);
}

/// Returns whether a check failed.
Result<bool> replayAll(const Arguments &arguments, const Announce &announce) {
  SPVRT_TRY(protectBundle(arguments));
  Result<run::BundleReader> bundle = run::BundleReader::open(arguments.bundle);
  if (!bundle)
    return bundle.error();
  run::Options options = bundle->options;
  options.device = arguments.device;
  options.validationLayer = arguments.validationLayer;
  if (arguments.timeoutSeconds > 0)
    options.timeoutSeconds = arguments.timeoutSeconds;
  Result<std::string> device = nameDevice(options);
  if (!device)
    return device.error();

  report::Report report{.strict = arguments.strict,
                        .environment = {{"tool", std::string(report::toolVersion())},
                                        {"bundle options", bundle->optionsDigest()}}};
  if (options.timeoutSeconds != run::Options().timeoutSeconds)
    report.options = {"--timeout", formatted("{}", options.timeoutSeconds)};
  if (options.validationLayer)
    report.options.emplace_back("--validation-layer");
  auto earlier = report::EarlierRun::read(arguments.resume, report, [&] { return *device; });
  if (!earlier)
    return earlier.error();
  if (!earlier->note.empty())
    std::cerr << report::printable(earlier->note) << "\n";

  // All that can be reused goes into the journal first, so that none of it is lost again.
  report::Journal journal(arguments.json, report);
  report.shaders.resize(bundle->size());
  for (size_t index = 0; index < bundle->size() && !arguments.resume.empty(); ++index)
    if (Result<plan::Workload> shader = bundle->read(index); shader && arguments.keep.empty())
      if (std::optional<report::Shader> old = earlier->take(shader->path, bundle->lastDigest()))
        journal.add(report.shaders[index] = std::move(*old));

  std::ostream &out = arguments.json == "-" ? std::cerr : std::cout;
  out << "device: " << report::printable(*device) << "\n";
  // A shader is printed once all before it are.
  bool failed = false;
  size_t printed = 0;
  std::set<size_t> pending;
  auto print = [&] {
    for (; printed < bundle->size() && !pending.contains(printed); ++printed) {
      for (const report::Check &check : report.shaders[printed].checks)
        failed |= check.failed(arguments.strict);
      out << report::toEvidenceText(report.shaders[printed]);
    }
    out.flush();
  };
  for (size_t index = 0; index < bundle->size(); ++index)
    if (!report.shaders[index].reused)
      pending.insert(index);
  print();

  // Each worker has its own copy of this runner, and is the first to connect it.
  run::Runner runner(currentExecutable());
  auto replayOne = [&](size_t index) {
    if (!arguments.keep.empty())
      options.keep = fs::path(arguments.keep) / std::to_string(index);
    return judge(*bundle, index, runner, options);
  };
  auto onDone = [&](size_t index, std::string_view json) -> Result<> {
    Result<report::Report> own = report::reportFromJson(json);
    if (!own)
      return own.error();
    journal.add(report.shaders[index] = std::move(own->shaders.front()));
    pending.erase(index);
    print();
    return {};
  };
  announce("the replay", false);
  SPVRT_TRY(runWorkers({{pending.begin(), pending.end()}, replayOne, onDone}, arguments.workers,
                       arguments.bundle));
  if (!out.flush())
    return Error{ErrorKind::System, "error: cannot write the verdicts"};
  if (!arguments.json.empty())
    SPVRT_TRY(writeFile(arguments.json, report::toIndentedJson(report)));
  return failed;
}

} // namespace

int replay(const Arguments &arguments) {
  // The modules of a bundle that has no digests may be damaged in any way.
  auto ending = isolate({}, [&](const Announce &announce) -> int {
    announce("reading the bundle", false);
    Result<bool> failed = replayAll(arguments, announce);
    return !failed ? fail(failed.error()) : *failed ? ExitFailed : ExitSuccess;
  });
  if (!ending)
    return fail(ending.error());
  if (const auto *verdict = std::get_if<Verdict>(&*ending))
    return fail({ErrorKind::System, formatted("{}: error: {}", arguments.bundle, verdict->reason)});
  return std::get<int>(*ending);
}

} // namespace spvrt::runner
