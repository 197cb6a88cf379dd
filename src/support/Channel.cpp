#include "support/Channel.h"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <thread>
#include <vector>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace spvrt {
namespace {

bool sendAll(int socket, std::span<iovec> pieces) {
  while (!pieces.empty()) {
    msghdr message{.msg_iov = pieces.data(),
                   .msg_iovlen = std::min<size_t>(pieces.size(), IOV_MAX)};
    ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR)
      continue;
    if (sent < 0)
      return false;
    auto done = static_cast<size_t>(sent);
    for (; !pieces.empty() && done >= pieces.front().iov_len; pieces = pieces.subspan(1))
      done -= pieces.front().iov_len;
    if (!pieces.empty())
      pieces.front() = {static_cast<char *>(pieces.front().iov_base) + done,
                        pieces.front().iov_len - done};
  }
  return true;
}

bool receiveAll(int socket, char *data, size_t size) {
  while (size > 0) {
    ssize_t received = read(socket, data, size);
    if (received < 0 && errno == EINTR)
      continue;
    if (received <= 0)
      return false;
    data += received;
    size -= received;
  }
  return true;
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

bool Channel::send(std::span<const std::string_view> messages) const {
  std::vector<uint64_t> sizes(messages.size());
  std::vector<iovec> pieces;
  for (size_t at = 0; at < messages.size(); ++at) {
    sizes[at] = messages[at].size();
    pieces.push_back({&sizes[at], sizeof(uint64_t)});
    pieces.push_back({const_cast<char *>(messages[at].data()), messages[at].size()});
  }
  return sendAll(socket, pieces);
}

bool Channel::isReadyWithin(double seconds) const {
  pollfd request{socket, POLLIN, 0};
  return poll(&request, 1, static_cast<int>(seconds * 1000)) > 0;
}

std::optional<std::string> Channel::receive() const {
  std::string message;
  if (!receiveInto([&](size_t size) { return message.assign(size, '\0').data(); }))
    return std::nullopt;
  return message;
}

bool Channel::receiveInto(const std::function<char *(size_t)> &allocate) const {
  constexpr uint64_t largestMessage = uint64_t{1} << 32;
  uint64_t size = 0;
  return receiveAll(socket, reinterpret_cast<char *>(&size), sizeof size) &&
         size <= largestMessage && receiveAll(socket, allocate(size), size);
}

} // namespace spvrt
