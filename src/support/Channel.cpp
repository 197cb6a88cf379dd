#include "support/Channel.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <thread>

#include <poll.h>
#include <sys/socket.h>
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

} // namespace spvrt
