#pragma once

#include "support/Channel.h"

#include <filesystem>

namespace spvrt {

struct CommandOutcome {
  /// Negative if the program crashed, ran out of time or could not be started.
  int status = 0;
  std::string output;
  /// What the program printed to standard error, or else how it ended, unless that was well.
  std::string messages;
  bool timedOut = false;
};

/// A child process, which is killed when this object is destroyed.
class Process {
public:
  /// Starts a child that serves its parent. Its standard input is the channel, and what it prints
  /// is collected. It leads a process group, which ends with it and does not see Ctrl-C.
  static Result<Process> start(const std::filesystem::path &program,
                               std::vector<std::string> arguments);

  /// Runs a program to its end, for at most `seconds` unless that is 0. The first argument is its
  /// path, or a name to look for on the PATH.
  static Result<CommandOutcome> run(const std::vector<std::string> &arguments,
                                    std::string_view input, double seconds);

  Process(Process &&other) noexcept;
  Process &operator=(Process &&other) = delete;
  ~Process();

  const Channel &channel() const { return connection; }
  int id() const { return pid; }

  /// Waits until the channel is ready. False if the child outlasts a Deadline of so many seconds.
  bool answersWithin(double seconds) const;

  /// Kills the child unless it has ended, and says how it ended, such as `signal 11 (Segmentation
  /// fault)` or `exit status 1`.
  std::string stop();

  /// The last line that the child printed, if any.
  std::string lastOutput() const;

private:
  explicit Process(Channel connection);
  Result<> spawn(const std::vector<std::string> &arguments, int input, int output, bool ownGroup);
  /// False if the child outlasts a Deadline of so many seconds.
  bool endsWithin(double seconds) const;

  int pid = -1, waitStatus = 0;
  Channel connection;
  /// A file in memory that gets the child's standard error.
  int log;
};

/// The file of the running program.
std::filesystem::path currentExecutable();

} // namespace spvrt
