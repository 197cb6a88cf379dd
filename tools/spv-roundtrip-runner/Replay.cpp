#include "Replay.h"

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

Result<report::Shader> judge(const plan::Workload &shader, run::Runner &runner,
                             const run::Options &options) {
  auto verdicts =
      run::judge(shader.jobs, shader.checks.size(), {.reference = runner, .options = options});
  if (!verdicts)
    return verdicts.error();
  report::Shader entry{.path = shader.path};
  for (size_t check = 0; check < verdicts->size(); ++check)
    entry.checks.push_back(report::describe(shader.checks[check], (*verdicts)[check]));
  return entry;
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
  run::Runner runner(currentExecutable());
  SPVRT_TRY(runner.connect(options));

  std::string device = report::nameDevice(runner.device().name, runner.device().driver);
  report::Report report{.strict = arguments.strict,
                        .environment = {{"tool", std::string(report::toolVersion())},
                                        {"bundle options", bundle->optionsDigest()}}};
  if (options.timeoutSeconds != run::Options().timeoutSeconds)
    report.options = {"--timeout", formatted("{}", options.timeoutSeconds)};
  if (options.validationLayer)
    report.options.emplace_back("--validation-layer");
  auto earlier = report::EarlierRun::read(arguments.resume, report, [&] { return device; });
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
  out << "device: " << report::printable(device) << "\n";
  bool failed = false;
  for (size_t index = 0; index < bundle->size(); ++index) {
    report::Shader &entry = report.shaders[index];
    if (!entry.reused) {
      announce(formatted("the replay of shader {}", index + 1), false);
      Result<plan::Workload> shader = bundle->read(index);
      if (!arguments.keep.empty())
        options.keep = fs::path(arguments.keep) / std::to_string(index);
      Result<report::Shader> judged = shader ? judge(*shader, runner, options) : shader.error();
      if (!judged)
        return judged.error();
      entry = std::move(*judged);
      entry.digest = bundle->lastDigest();
      journal.add(entry);
    }
    for (const report::Check &check : entry.checks)
      failed |= check.failed(arguments.strict);
    out << report::toEvidenceText(entry) << std::flush;
  }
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
