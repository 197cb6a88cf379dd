#include "check/report/Describe.h"
#include "check/report/Formats.h"
#include "check/report/Terminal.h"
#include "run/bundle/Bundle.h"
#include "run/judge/Judge.h"
#include "run/judge/Runner.h"
#include "run/plan/Connection.h"
#include "run/vulkan/Executor.h"
#include "support/Files.h"

#include <CLI/CLI.hpp>

#include <csignal>
#include <iostream>

#include <malloc.h>
#include <sys/resource.h>

namespace {

using namespace spvrt;

enum ExitStatus : uint8_t { ExitSuccess, ExitFailed, ExitUsage };

struct Arguments {
  std::string bundle, json, keep, device;
  double timeoutSeconds = 0;
  bool serve = false, validationLayer = false, strict = false;
};

int fail(const Error &error) {
  std::cerr << error.message << "\n";
  return ExitUsage;
}

/// Executes what the parent asks for, until it hangs up.
int serve(const Arguments &arguments) {
  rlimit none{0, 0}; // A crash here is an answer, and needs no core file.
  setrlimit(RLIMIT_CORE, &none);
  // Each launch allocates its buffers anew. From the heap they need no fresh pages.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  Channel parent = Channel::toParent();
  vulkan::Executor executor(arguments.device, arguments.validationLayer);
  parent.send(plan::encode(executor.greeting()));
  while (executor.greeting().error.empty()) {
    std::optional<plan::Request> request = plan::receiveRequest(parent);
    auto onPhase = [&](plan::Phase phase) { plan::send(parent, {phase}); };
    if (!request ||
        !plan::send(parent, {.outcomes = executor.execute(std::move(*request), onPhase)}))
      break;
  }
  return ExitSuccess;
}

int replay(const Arguments &arguments) {
  Result<run::BundleReader> bundle = run::BundleReader::open(arguments.bundle);
  if (!bundle)
    return fail(bundle.error());
  run::Options options = bundle->options;
  options.device = arguments.device;
  options.validationLayer = arguments.validationLayer;
  if (arguments.timeoutSeconds > 0)
    options.timeoutSeconds = arguments.timeoutSeconds;
  run::Runner runner(currentExecutable());
  if (Result<> connected = runner.connect(options); !connected)
    return fail(connected.error());

  std::ostream &out = arguments.json == "-" ? std::cerr : std::cout;
  out << "device: " << runner.device().name << ", " << runner.device().driver << "\n";
  report::Report report{.strict = arguments.strict};
  bool failed = false;
  for (size_t index = 0; index < bundle->size(); ++index) {
    Result<plan::Workload> shader = bundle->read(index);
    if (!shader)
      return fail(shader.error());
    if (!arguments.keep.empty())
      options.keep = std::filesystem::path(arguments.keep) / std::to_string(index);
    auto verdicts = run::judge(runner, shader->jobs, shader->checks.size(), options);
    if (!verdicts)
      return fail(verdicts.error());
    report::Shader &entry = report.shaders.emplace_back(report::Shader{.path = shader->path});
    for (size_t check = 0; check < verdicts->size(); ++check) {
      entry.checks.push_back(report::describe(shader->checks[check], (*verdicts)[check]));
      failed |= entry.checks.back().failed(arguments.strict);
    }
    out << report::toEvidenceText(entry) << std::flush;
  }
  if (!out)
    return fail({ErrorKind::System, "error: cannot write the verdicts"});
  if (!arguments.json.empty())
    if (Result<> written = writeFile(arguments.json, report::toIndentedJson(report)); !written)
      return fail(written.error());
  return failed ? ExitFailed : ExitSuccess;
}

} // namespace

int main(int argc, char **argv) {
  std::signal(SIGXFSZ, SIG_IGN); // A limit on the size of files is then an error like a full disk.
  Arguments arguments;
  CLI::App app("Replays a bundle that `spv-roundtrip bundle` wrote. Needs only a Vulkan loader and "
               "a driver.",
               "spv-roundtrip-runner");
  app.footer("Example:\n  spv-roundtrip-runner trip --json verdicts.json");
  app.set_version_flag("--version", "spv-roundtrip-runner " SPVRT_VERSION);
  app.add_option("DIR", arguments.bundle, "The bundle");
  app.add_option("--json", arguments.json, "Write the verdicts as JSON")->type_name("FILE");
  app.add_option("--keep", arguments.keep, "Save before, after and difference pictures")
      ->type_name("DIR");
  app.add_option("--device", arguments.device, "The Vulkan device (default: a GPU, if any)")
      ->type_name("NAME|INDEX");
  app.add_option("--timeout", arguments.timeoutSeconds, "For one execution (default: the bundle's)")
      ->type_name("SECONDS")
      ->check(CLI::PositiveNumber.description(""));
  app.add_flag("--strict", arguments.strict, "Count inconclusive as failed");
  app.add_flag("--validation-layer", arguments.validationLayer,
               "Run under the Khronos validation layer");
  app.add_flag("--serve", arguments.serve)->group("");
  try {
    app.parse(argc, argv);
    if (!arguments.serve && arguments.bundle.empty())
      throw CLI::RequiredError("DIR");
  } catch (const CLI::ParseError &error) {
    return app.exit(error) == 0 ? ExitSuccess : ExitUsage;
  }
  return arguments.serve ? serve(arguments) : replay(arguments);
}
