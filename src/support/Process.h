#pragma once

#include "support/Result.h"

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
  bool send(std::string_view message) const;

  enum class Failure : uint8_t { Closed, TimedOut };
  /// The next message. Without a time limit it waits for ever.
  std::variant<std::string, Failure> receive(std::optional<double> seconds = {}) const;

  /// For `poll`.
  int descriptor() const { return socket; }

private:
  int socket;
};

/// A child process, which is killed when this object is destroyed. Its standard input is the
/// channel, and what it prints is collected.
class Process {
public:
  static Result<Process> start(const std::filesystem::path &program,
                               const std::vector<std::string> &arguments);

  Process(Process &&other) noexcept;
  Process &operator=(Process &&other) = delete;
  ~Process();

  const Channel &channel() const { return connection; }
  int id() const { return pid; }

  /// Kills the child unless it has ended, and says how it ended, such as `signal 11 (Segmentation
  /// fault)` or `exit status 1`.
  std::string stop();

  /// The last line that the child printed, if any.
  std::string lastOutput() const;

private:
  Process(int pid, Channel connection, int log)
      : pid(pid), connection(std::move(connection)), log(log) {}

  int pid;
  Channel connection;
  int log;
};

/// The file of the running program.
std::filesystem::path currentExecutable();

} // namespace spvrt
