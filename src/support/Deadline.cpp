#include "support/Deadline.h"

#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <numeric>
#include <sstream>
#include <vector>

#include <unistd.h>

namespace spvrt {
namespace {

/// A process that computes for less than `kLeastWork` in `kIdleSeconds` is waiting for something.
constexpr double kLeastWork = 0.02, kIdleSeconds = 2;

double secondsOn(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

} // namespace

Deadline::Deadline(int pid, double seconds)
    : pid(pid), limit(seconds), first(read()), active(first) {}

Deadline::Reading Deadline::read() const {
  clockid_t clock{};
  return {secondsOn(CLOCK_BOOTTIME), clock_getcpuclockid(pid, &clock) == 0 ? secondsOn(clock) : 0};
}

double Deadline::cpuOfDescendants() const {
  // The fields of /proc/PID/stat, counted from the one after the state.
  enum : uint8_t { Parent = 0, FirstTime = 10, LastTime = 13, Start = 18 };
  auto tick = 1 / static_cast<double>(sysconf(_SC_CLK_TCK));
  std::multimap<int, std::pair<int, double>> children;
  std::error_code code;
  for (std::filesystem::directory_iterator it("/proc", code); !code && it != end(it);
       it.increment(code)) {
    std::string line;
    std::getline(std::ifstream(it->path() / "stat"), line);
    std::istringstream rest(line.substr(std::min(line.rfind(')') + 3, line.size())));
    std::vector<double> fields{std::istream_iterator<double>(rest), {}};
    if (std::isdigit(it->path().filename().c_str()[0]) && fields.size() > Start &&
        (fields[Start] + 1) * tick >= first.wall)
      children.emplace(static_cast<int>(fields[Parent]),
                       std::pair(std::stoi(line),
                                 tick * std::reduce(&fields[FirstTime], &fields[LastTime + 1])));
  }
  double seconds = 0;
  for (std::vector<int> pending{pid}; !pending.empty();) {
    auto [child, last] = children.equal_range(pending.back());
    for (pending.pop_back(); child != last; child = children.erase(child)) {
      pending.push_back(child->second.first);
      seconds += child->second.second;
    }
  }
  return seconds;
}

bool Deadline::hasPassed() {
  Reading now = read();
  if (now.wall - first.wall > limit)
    now.cpu += cpuOfDescendants();
  if (now.cpu - active.cpu >= kLeastWork)
    active = now;
  return now.wall - first.wall > limit &&
         (now.cpu - first.cpu > limit || now.wall - active.wall > kIdleSeconds);
}

} // namespace spvrt
