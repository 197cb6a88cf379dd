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

  enum class Failure : uint8_t { Closed, TimedOut };
  /// The next message. Without a time limit it waits for ever.
  std::variant<std::string, Failure> receive(std::optional<double> seconds = {}) const;
  /// The same, into the memory that `allocate` gives for its size.
  std::optional<Failure> receiveInto(const std::function<char *(size_t)> &allocate,
                                     std::optional<double> seconds) const;

  /// For `poll`.
  int descriptor() const { return socket; }

private:
  int socket;
};

} // namespace spvrt
