#include "support/Foreground.h"

#include <algorithm>
#include <csignal>
#include <system_error>

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace spvrt {
namespace {

constexpr int kSignalled = 128;

/// The child gets `mask` as its blocked signals.
Result<pid_t> spawn(const std::vector<std::string> &arguments, const sigset_t &mask) {
  std::vector<char *> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(),
                         [](const std::string &each) { return const_cast<char *>(each.c_str()); });
  sigset_t ignoredByUs;
  sigemptyset(&ignoredByUs);
  sigaddset(&ignoredByUs, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setsigdefault(&attributes, &ignoredByUs);
  pid_t child = -1;
  int code = posix_spawnp(&child, argv[0], nullptr, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (code != 0)
    return Error{ErrorKind::System, arguments.front() + ": error: cannot start: " +
                                        std::generic_category().message(code)};
  return child;
}

/// The signals of `awaited` are blocked.
int awaitAll(pid_t program, const sigset_t &awaited, const std::function<void()> &onStragglers) {
  constexpr timespec kPatience{2, 0};
  std::optional<int> status;
  bool shouldStop = false, hasTold = false;
  for (;;) {
    int ending = 0;
    pid_t ended = waitpid(-1, &ending, WNOHANG);
    if (ended == program)
      status = WIFEXITED(ending) ? WEXITSTATUS(ending) : kSignalled + WTERMSIG(ending);
    if (status && (ended < 0 || shouldStop))
      return *status;
    if (ended > 0)
      continue;
    siginfo_t info{};
    int received = sigtimedwait(&awaited, &info, status && !hasTold ? &kPatience : nullptr);
    if (received < 0 && errno == EAGAIN) {
      hasTold = true;
      onStragglers();
    } else if (received > 0 && received != SIGCHLD) {
      shouldStop = true;
      if (!status && info.si_code != SI_KERNEL) // The terminal has told the program itself.
        kill(program, received);
    }
  }
}

} // namespace

Result<int> runInForeground(const std::vector<std::string> &arguments,
                            const std::function<void()> &onStragglers) {
  sigset_t awaited, earlier;
  sigemptyset(&awaited);
  for (int each : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM})
    sigaddset(&awaited, each);
  std::signal(SIGCHLD, SIG_DFL); // If it is ignored, children leave no status.
  sigprocmask(SIG_BLOCK, &awaited, &earlier);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Result<pid_t> program = spawn(arguments, earlier);
  Result<int> status = program ? Result<int>(awaitAll(*program, awaited, onStragglers)) : program;
  sigprocmask(SIG_SETMASK, &earlier, nullptr);
  return status;
}

} // namespace spvrt
