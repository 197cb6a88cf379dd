#include "CrashGuard.h"

#include "Commands.h"

#include <array>
#include <csignal>

#include <unistd.h>

namespace spvrt::tool {
namespace {

/// Made beforehand, because a signal handler may not allocate.
std::array<char, 4096> message;
size_t messageSize = 0;

void onCrash(int) {
  [[maybe_unused]] ssize_t written = write(STDERR_FILENO, message.data(), messageSize);
  _exit(ExitFailed);
}

} // namespace

OnActivity guardAgainstCrashes(const std::string &path) {
  static std::array<char, 1 << 16> spareStack; // The crash may be an overflow of the usual one.
  stack_t stack{.ss_sp = spareStack.data(), .ss_flags = 0, .ss_size = spareStack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = onCrash;
  action.sa_flags = SA_ONSTACK;
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT})
    sigaction(signal, &action, nullptr);

  OnActivity listener = [path](std::string_view activity) {
    std::string text = path + ": error: " + std::string(activity) + " crashed\n";
    messageSize = text.copy(message.data(), message.size());
  };
  listener("reading the file");
  return listener;
}

OnStep guardSteps(const std::string &path) {
  return [listener = guardAgainstCrashes(path)](const Step &step) { listener(step.activity); };
}

Result<Input> loadGuarded(const std::string &path, InputOptions &options) {
  options.onActivity = guardAgainstCrashes(path);
  return loadInput(path, options);
}

} // namespace spvrt::tool
