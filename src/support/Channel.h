#pragma once

#include "spvrt/Core.h"

namespace spvrt {

/// One end of a connection that carries whole messages between two processes.
class Channel {
public:
  /// Takes over a stream socket.
  explicit Channel(int socket) : socket(socket) {}
  Channel(Channel &&other) noexcept : socket(std::exchange(other.socket, -1)) {}
  Channel &operator=(Channel &&other) noexcept;
  ~Channel();

  /// In a child started by `Process::start`, the connection to its parent. From then on the child
  /// ends as soon as the parent closes the connection or dies, even in the middle of its work.
  static Channel toParent();

  /// False if the other end is gone.
  bool send(std::string_view message) const { return send(std::span(&message, 1)); }
  /// Sends several at once, which wakes the other side only once.
  bool send(std::span<const std::string_view> messages) const;

  /// Whether a message has begun to arrive, or the other end has gone, within so long.
  bool isReadyWithin(double seconds) const;
  /// Waits for the next message. Nothing if the other end is gone.
  std::optional<std::string> receive() const;
  /// The same, into the memory that `allocate` gives for its size.
  bool receiveInto(const std::function<char *(size_t)> &allocate) const;

  /// For `poll`.
  int descriptor() const { return socket; }

private:
  int socket;
};

} // namespace spvrt
