// Measures jobs on modules in memory, for speed.py.
//
// usage: spv-roundtrip-bench ROUNDS JOB,... MODULE...
//
// Prints a line for each module and each job that accepts it: the module, the job, the median CPU
// time of a round in seconds, and the peak of the heap in bytes. The jobs take turns, so that all
// meet the same load on the machine. A minimum would favor short jobs, which alone fit into its
// quiet moments.

#include "Heap.h"
#include "Jobs.h"
#include "support/Files.h"

#include <algorithm>
#include <ctime>
#include <iostream>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace spvrt::bench {
namespace {

/// A job that has had this many seconds on a module is not repeated.
constexpr double kEnoughSeconds = 3;

struct Entry {
  std::string path;
  const Job *job;
  std::shared_ptr<Words> words;
  size_t peak = 0;
  std::vector<double> times;
  double total = 0;

  double median() {
    std::ranges::sort(times);
    return times.empty() ? 0 : (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  }
};

double cpuSeconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

bool upstreamSurvives(WordSpan words) {
  pid_t child = fork();
  if (child == 0) {
    rlimit noCore{0, 0}, minute{60, 60};
    setrlimit(RLIMIT_CORE, &noCore);
    setrlimit(RLIMIT_CPU, &minute);
    close(STDERR_FILENO);
    _exit(upstreamAccepts(words) ? 0 : 1);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

Result<> addEntries(const std::string &path, const std::string &jobs, std::vector<Entry> &entries) {
  Result<std::string> bytes = readFile(path);
  Result<Words> words = bytes ? wordsFromBytes(*bytes) : bytes.error();
  if (!words)
    return words.error();
  auto shared = std::make_shared<Words>(std::move(*words));
  for (const Job &job : allJobs()) {
    if (("," + jobs + ",").find("," + std::string(job.name) + ",") == std::string::npos)
      continue;
    size_t peak = 0;
    if (job.name == "upstream") {
      if (!upstreamSurvives(*shared))
        continue;
    } else {
      Work work = job.prepare(*shared);
      bool done = false;
      peak = peakHeapOf([&] { done = work(); });
      if (!done && job.name == "tools")
        continue;
      if (!done)
        return Error{ErrorKind::InvalidInput, path + ": '" + std::string(job.name) + "' failed"};
    }
    entries.push_back({path, &job, shared, peak});
  }
  return {};
}

Result<> run(std::span<char *> arguments) {
  if (arguments.size() < 3)
    return Error{ErrorKind::Usage, "usage: spv-roundtrip-bench ROUNDS JOB,... MODULE..."};
  keepFreedMemory();
  std::vector<Entry> entries;
  for (const char *path : arguments.subspan(2))
    SPVRT_TRY(addEntries(path, arguments[1], entries));

  for (int round = std::stoi(arguments[0]); round > 0; --round) {
    for (Entry &entry : entries) {
      if (entry.total > kEnoughSeconds)
        continue;
      Work work = entry.job->prepare(*entry.words);
      double start = cpuSeconds();
      work();
      double spent = cpuSeconds() - start;
      entry.times.push_back(spent);
      entry.total += spent;
    }
  }
  for (Entry &entry : entries)
    std::cout << entry.path << '\t' << entry.job->name << '\t' << entry.median() << '\t'
              << entry.peak << '\n';
  return {};
}

} // namespace
} // namespace spvrt::bench

int main(int argc, char **argv) {
  spvrt::Result<> outcome = spvrt::bench::run(std::span(argv, argc).subspan(1));
  if (!outcome)
    std::cerr << outcome.error().message << "\n";
  return outcome ? 0 : 1;
}
