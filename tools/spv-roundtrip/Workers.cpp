#include "Workers.h"

#include "Manifest.h"
#include "Options.h"
#include "support/Files.h"
#include "support/Process.h"

#include <csignal>

#include <sched.h>
#include <unistd.h>

namespace spvrt::tool {
namespace {

volatile std::sig_atomic_t caughtSignal = 0;

/// A shell command with the digests of its program, and of the other files that its words name.
std::string describeCommand(const std::string &command) {
  std::string text = command;
  std::vector<std::string> files = CLI::detail::split_up(command);
  const char *folders = std::getenv("PATH");
  if (std::string program = files.empty() ? "" : files.front(); folders)
    for (const std::string &folder : CLI::detail::split(folders, ':'))
      if (std::filesystem::path path = std::filesystem::path(folder) / program;
          access(path.c_str(), X_OK) == 0) {
        files.push_back(path);
        break;
      }
  for (const std::string &file : files)
    if (std::string digest = digestOfFile(file); !digest.empty())
      text += " " + digest;
  return text;
}

} // namespace

void addWorkerOptions(CLI::App &parser, corpus::PoolOptions &pool) {
  pool.program = currentExecutable();
  pool.arguments = {"--worker"};
  addMemoryOption(parser, pool.memoryLimitMiB)->group("Checks");
}

void addJobsOption(CLI::App &parser, corpus::PoolOptions &pool) {
  cpu_set_t cores;
  pool.workers = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  parser.add_option("-j,--jobs", pool.workers, "Worker processes (default: one for each core)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096).description(""))
      ->group("Corpus");
}

void catchStopSignals() {
  // Without SA_RESTART, so that it also ends a wait for standard input.
  struct sigaction action{}, earlier{};
  action.sa_handler = [](int received) { caughtSignal = received; };
  for (int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE})
    if (sigaction(signal, &action, &earlier); signal == SIGHUP && earlier.sa_handler == SIG_IGN)
      sigaction(signal, &earlier, nullptr); // As under nohup.
}

int stopSignal() { return caughtSignal; }

Result<corpus::Entries> findSubjects(std::span<const std::string> inputs,
                                     const std::string &against, std::vector<std::string> excluded,
                                     RoundTripOptions &options, const CLI::App &command) {
  if (!against.empty() && inputs.size() != 1)
    return Error{ErrorKind::Usage, "error: --against needs exactly one input"};
  if (!against.empty() && !corpus::isCollection(inputs[0]) && !corpus::isCollection(against))
    return corpus::Entries({{inputs[0]}, "", "", {against}});
  options.run.inputs.mayNotFit = inputs.size() > 1 || corpus::isCollection(inputs[0]);
  corpus::Search search = searchOf(options, command);
  search.excluded = std::move(excluded);
  auto entries = against.empty() ? corpus::discover(inputs, search)
                                 : corpus::discoverPairs(inputs[0], against, search);
  options.run.inputs.mayNotFit |= entries && entries->size() > 1;
  return entries;
}

Result<> spareInputs(const Outputs &outputs, const corpus::Entries &entries) {
  for (const corpus::Entry &entry : entries.all()) {
    for (const std::string &origin : {entry.origin, entry.against.origin})
      SPVRT_TRY(outputs.spare(origin.substr(0, origin.rfind(':'))));
    SPVRT_TRY(outputs.spare(entry.path));
    SPVRT_TRY(outputs.spare(entry.against.path));
    SPVRT_TRY(outputs.spareAll(entry.dependencies));
  }
  return outputs.spareAll(filesOfOptions());
}

std::map<std::string, std::string> describeEnvironment(const RoundTripOptions &options) {
  std::map<std::string, std::string> parts{{"tool", std::string(report::toolVersion())},
                                           {"libraries", libraryVersions()}};
  for (const auto &[file, digest] : filesOfOptions())
    parts["file " + file] = digest;
  const PassOptions &passes = options.transforms.passOptions;
  for (const std::string &plugin : passes.plugins)
    parts["file " + plugin] = digestOfFile(plugin);
  if (!passes.command.empty())
    parts["--opt"] = describeCommand(passes.command);
  if (const char *compiler = std::getenv("CXX"); options.cpuPath == cpu::Path::Cpp)
    parts["CXX"] = describeCommand(compiler && *compiler ? compiler : "c++");
  return parts;
}

} // namespace spvrt::tool
