#include "support/Process.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace spvrt {
namespace {

using Clock = std::chrono::steady_clock;

bool sendAll(int socket, const char *data, size_t size) {
  while (size > 0) {
    ssize_t sent = ::send(socket, data, size, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR)
      continue;
    if (sent < 0)
      return false;
    data += sent;
    size -= sent;
  }
  return true;
}

std::optional<Channel::Failure> receiveAll(int socket, char *data, size_t size,
                                           Clock::time_point start, std::optional<double> seconds) {
  while (size > 0) {
    if (seconds) {
      double left = *seconds - std::chrono::duration<double>(Clock::now() - start).count();
      pollfd request{socket, POLLIN, 0};
      int ready = poll(&request, 1, static_cast<int>(std::clamp(left * 1000 + 1, 0.0, 1e6)));
      if (ready == 0 && left <= 0)
        return Channel::Failure::TimedOut;
      if (ready <= 0)
        continue;
    }
    ssize_t received = read(socket, data, size);
    if (received < 0 && errno == EINTR)
      continue;
    if (received <= 0)
      return Channel::Failure::Closed;
    data += received;
    size -= received;
  }
  return std::nullopt;
}

} // namespace

Channel &Channel::operator=(Channel &&other) noexcept {
  std::swap(socket, other.socket);
  return *this;
}

Channel::~Channel() {
  if (socket >= 0)
    close(socket);
}

Channel Channel::toParent() {
  std::thread([] {
    pollfd hangUp{STDIN_FILENO, POLLRDHUP, 0};
    while (poll(&hangUp, 1, -1) < 0 && errno == EINTR) {
    }
    _exit(0);
  }).detach();
  return Channel(dup(STDIN_FILENO));
}

bool Channel::send(std::string_view message) const {
  uint64_t size = message.size();
  return sendAll(socket, reinterpret_cast<const char *>(&size), sizeof size) &&
         sendAll(socket, message.data(), message.size());
}

std::variant<std::string, Channel::Failure> Channel::receive(std::optional<double> seconds) const {
  constexpr uint64_t largestMessage = uint64_t{1} << 32;
  Clock::time_point start = Clock::now();
  uint64_t size = 0;
  if (auto failure =
          receiveAll(socket, reinterpret_cast<char *>(&size), sizeof size, start, seconds))
    return *failure;
  if (size > largestMessage)
    return Failure::Closed;
  std::string message(size, '\0');
  if (auto failure = receiveAll(socket, message.data(), size, start, seconds))
    return *failure;
  return message;
}

Result<Process> Process::start(const std::filesystem::path &program,
                               const std::vector<std::string> &arguments) {
  auto failure = [&](int code) {
    return Error{ErrorKind::System,
                 "cannot start " + program.string() + ": " + std::strerror(code)};
  };
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0)
    return failure(errno);
  Channel theirs(sockets[1]);
  Process process(-1, Channel(sockets[0]), memfd_create("output", MFD_CLOEXEC));
  if (process.log < 0)
    return failure(errno);

  std::vector<char *> argv{const_cast<char *>(program.c_str())};
  for (const std::string &argument : arguments)
    argv.push_back(const_cast<char *>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, process.log, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, process.log, STDERR_FILENO);
  // In a group of its own the child does not see Ctrl-C, which would look like a crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t pid = -1;
  int code = posix_spawn(&pid, program.c_str(), &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0)
    return failure(code);
  process.pid = pid;
  return process;
}

Process::Process(Process &&other) noexcept
    : pid(std::exchange(other.pid, -1)), connection(std::move(other.connection)),
      log(std::exchange(other.log, -1)) {}

Process::~Process() {
  stop();
  if (log >= 0)
    close(log);
}

std::string Process::stop() {
  if (pid < 0)
    return "stopped";
  kill(pid, SIGKILL);
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  pid = -1;
  if (WIFSIGNALED(status))
    return "signal " + std::to_string(WTERMSIG(status)) + " (" + strsignal(WTERMSIG(status)) + ")";
  return "exit status " + std::to_string(WEXITSTATUS(status));
}

std::string Process::lastOutput() const {
  std::string tail(400, '\0');
  off_t end = lseek(log, 0, SEEK_END);
  ssize_t size = pread(log, tail.data(), tail.size(), std::max<off_t>(0, end - std::ssize(tail)));
  tail.resize(std::max<ssize_t>(size, 0));
  tail.erase(tail.find_last_not_of(" \t\r\n") + 1);
  return tail.substr(tail.rfind('\n') + 1);
}

std::filesystem::path currentExecutable() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored);
}

} // namespace spvrt
