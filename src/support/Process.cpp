#include "support/Process.h"

#include "support/Deadline.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <memory>
#include <thread>

#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace spvrt {
namespace {

Error cannotStart(const std::string &program, int code) {
  return {ErrorKind::System, formatted("cannot start {}: {}", program, std::strerror(code))};
}

/// Makes them the ends of one connection, or else sets errno.
bool connect(Channel &one, Channel &other) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0)
    return false;
  one = Channel(sockets[0]);
  other = Channel(sockets[1]);
  return true;
}

/// At most the last `most` bytes of a file.
std::string tailOf(int file, off_t most) {
  off_t end = std::max<off_t>(lseek(file, 0, SEEK_END), 0);
  std::string tail(std::min(end, most), '\0');
  tail.resize(std::max<ssize_t>(pread(file, tail.data(), tail.size(), end - std::ssize(tail)), 0));
  return tail;
}

} // namespace

Process::Process(Channel connection)
    : connection(std::move(connection)), log(memfd_create("log", MFD_CLOEXEC)) {}

Process::Process(Process &&other) noexcept
    : pid(std::exchange(other.pid, -1)), connection(std::move(other.connection)),
      log(std::exchange(other.log, -1)) {}

Process::~Process() {
  stop();
  if (log >= 0)
    close(log);
}

Result<> Process::spawn(const std::vector<std::string> &arguments, int input, int output,
                        int group) {
  std::vector<char *> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(),
                         [](const std::string &each) { return const_cast<char *>(each.c_str()); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, group);
  pid_t child = -1;
  int code =
      log < 0 ? EMFILE : posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0)
    return cannotStart(arguments.front(), code);
  pid = child;
  return {};
}

Result<Process> Process::start(const std::filesystem::path &program,
                               std::vector<std::string> arguments) {
  Channel ours(-1), theirs(-1);
  if (!connect(ours, theirs))
    return cannotStart(program, errno);
  Process process(std::move(ours));
  arguments.insert(arguments.begin(), std::filesystem::path(".") / program);
  SPVRT_TRY(process.spawn(arguments, theirs.descriptor(), process.log, 0));
  return process;
}

Result<Process> Process::onDeath(const std::string &command, const std::string &argument) {
  // Nothing is ever sent, so the reading ends when the system closes this end of the channel.
  return start("/bin/sh", {"-c", "read -r line; " + command, argument});
}

Result<Process> Process::fork(const std::function<int(const Channel &parent)> &work) {
  Channel ours(-1), theirs(-1);
  if (!connect(ours, theirs))
    return cannotStart("a process", errno);
  Process process(std::move(ours));
  pid_t parent = getpid();
  if ((process.pid = ::fork()) < 0)
    return cannotStart("a process", errno);
  if (process.pid > 0)
    return process;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::_Exit(getppid() == parent ? work(theirs) : EXIT_FAILURE);
}

Result<CommandOutcome> Process::run(const std::vector<std::string> &arguments,
                                    std::string_view input, double seconds) {
  Result<CommandOutcome> outcome = runOnce(arguments, input, seconds);
  return outcome && outcome->wasKilled ? runOnce(arguments, input, seconds) : outcome;
}

Result<CommandOutcome> Process::runOnce(const std::vector<std::string> &arguments,
                                        std::string_view input, double seconds) {
  // It leads the group in which the program runs, and takes that with it.
  Result<Process> leader = onDeath("kill -KILL 0");
  if (!leader)
    return leader.error();
  using File = std::unique_ptr<std::FILE, int (*)(std::FILE *)>;
  File in(fdopen(memfd_create("input", MFD_CLOEXEC), "w+"), std::fclose);
  File out(fdopen(memfd_create("output", MFD_CLOEXEC), "w+"), std::fclose);
  if (!in || !out || std::fwrite(input.data(), 1, input.size(), in.get()) != input.size() ||
      std::fflush(in.get()) != 0 || lseek(fileno(in.get()), 0, SEEK_SET) != 0)
    return Error{ErrorKind::System, formatted("cannot write: {} (the input of {})",
                                              std::strerror(errno), arguments.front())};
  Process process{Channel(-1)};
  if (Result<> spawned =
          process.spawn(arguments, fileno(in.get()), fileno(out.get()), leader->id());
      !spawned)
    return CommandOutcome{.status = -1, .messages = spawned.error().message};
  if (!process.endsWithin(seconds > 0 ? seconds : 1e9))
    return CommandOutcome{
        .status = -1, .messages = formatted("timed out after {:g} s", seconds), .timedOut = true};

  std::string ending = process.stop();
  CommandOutcome outcome{.status = -1,
                         .output = tailOf(fileno(out.get()), INT32_MAX),
                         .wasKilled = process.wasKilled()};
  if (WIFEXITED(process.waitStatus)) { // After a crash, the log is a stack trace.
    outcome.status = WEXITSTATUS(process.waitStatus);
    outcome.messages = trim(tailOf(process.log, INT32_MAX).substr(0, 2000));
  }
  if (outcome.status != 0 && outcome.messages.empty())
    outcome.messages = ending;
  return outcome;
}

bool Process::answersWithin(double seconds) const {
  for (Deadline deadline(pid, seconds); !connection.isReadyWithin(0.05);)
    if (deadline.hasPassed())
      return false;
  return true;
}

bool Process::endsWithin(double seconds) const {
  using Seconds = std::chrono::duration<double>;
  Deadline deadline(pid, seconds);
  for (auto start = std::chrono::steady_clock::now();;) {
    siginfo_t info{};
    if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0)
      return true;
    if (deadline.hasPassed())
      return false;
    Seconds waited = std::chrono::steady_clock::now() - start;
    std::this_thread::sleep_for(std::clamp(waited / 32, Seconds(2e-4), Seconds(0.05)));
  }
}

std::string Process::stop() {
  if (pid >= 0) {
    kill(getpgid(pid) == pid ? -pid : pid, SIGKILL);
    while (waitpid(pid, &waitStatus, 0) < 0 && errno == EINTR) {
    }
    pid = -1;
  }
  if (WIFSIGNALED(waitStatus))
    return formatted("signal {} ({})", WTERMSIG(waitStatus), strsignal(WTERMSIG(waitStatus)));
  return formatted("exit status {}", WEXITSTATUS(waitStatus));
}

int Process::status() const {
  return WIFSIGNALED(waitStatus) ? -WTERMSIG(waitStatus) : WEXITSTATUS(waitStatus);
}

bool Process::wasKilled() const {
  return std::ranges::count(std::array{SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT}, -status()) > 0;
}

std::string Process::lastOutput() const {
  std::string tail = tailOf(log, 400);
  tail.erase(tail.find_last_not_of(" \t\r\n") + 1);
  return tail.substr(tail.rfind('\n') + 1);
}

std::filesystem::path currentExecutable() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

} // namespace spvrt
