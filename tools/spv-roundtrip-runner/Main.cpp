#include "Replay.h"
#include "check/report/Resume.h"
#include "run/plan/Connection.h"
#include "run/vulkan/Executor.h"

#include <CLI/CLI.hpp>

#include <csignal>

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

namespace {

using namespace spvrt;
using namespace spvrt::runner;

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

} // namespace

int main(int argc, char **argv) {
  std::signal(SIGXFSZ, SIG_IGN); // A limit on the size of files is then an error like a full disk.
  Arguments arguments;
  CLI::App app("Replays a bundle that `spv-roundtrip bundle` wrote. Needs only a Vulkan loader and "
               "a driver.",
               "spv-roundtrip-runner");
  app.footer("Example:\n  spv-roundtrip-runner trip --json verdicts.json");
  app.set_version_flag("--version", "spv-roundtrip-runner " + std::string(report::toolVersion()));
  app.add_option("DIR", arguments.bundle, "The bundle");
  app.add_option("--json", arguments.json, "Write the verdicts as JSON")->type_name("FILE");
  app.add_option("--resume", arguments.resume,
                 "Reuse the verdicts of this JSON report that still hold")
      ->type_name("FILE");
  app.add_option("--keep", arguments.keep, "Save before, after and difference pictures")
      ->type_name("DIR");
  app.add_option("--device", arguments.device, "The Vulkan device (default: a GPU, if any)")
      ->type_name("NAME|INDEX");
  app.add_option("--timeout", arguments.timeoutSeconds, "For one execution (default: the bundle's)")
      ->type_name("SECONDS")
      ->check(CLI::PositiveNumber.description(""));
  cpu_set_t cores;
  arguments.workers = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  app.add_option("-j,--jobs", arguments.workers, "Worker processes (default: one for each core)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""));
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
