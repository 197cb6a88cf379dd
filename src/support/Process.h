#pragma once

#include "support/Channel.h"

#include <filesystem>
#include <functional>

namespace spvrt {

struct CommandOutcome {
  /// Negative if the program crashed, ran out of time or could not be started.
  int status = 0;
  std::string output;
  /// What the program printed to standard error, or else how it ended, unless that was well.
  std::string messages;
  bool timedOut = false, wasKilled = false;
};

/// A child process, which is killed when this object is destroyed.
class Process {
public:
  /// Starts a child that serves its parent. Its standard input is the channel, and what it prints
  /// is collected. It leads a process group, which ends with it and does not see Ctrl-C.
  static Result<Process> start(const std::filesystem::path &program,
                               std::vector<std::string> arguments);

  /// Starts a shell that runs `command` if this process ends, in whatever way, before the returned
  /// object is destroyed. There `$0` is `argument`.
  static Result<Process> onDeath(const std::string &command, const std::string &argument = "sh");

  /// Calls `work` in a copy of this process, which exits with its result, and dies with this one.
  /// It shares the standard streams and the process group. There must be no other thread.
  static Result<Process> fork(const std::function<int(const Channel &parent)> &work);

  /// Runs a program to its end, for at most `seconds` unless that is 0. The first argument is its
  /// path, or a name to look for on the PATH. Nothing that it starts outlives the call, or this
  /// process. If it is killed from outside, it is run once more.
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

  /// After `stop`: the exit status, or else the signal, negated.
  int status() const;
  /// After `stop`: whether it ended by a signal that only another program or the system sends.
  bool wasKilled() const;

  /// The last line that the child printed, if any.
  std::string lastOutput() const;

private:
  static Result<CommandOutcome> runOnce(const std::vector<std::string> &arguments,
                                        std::string_view input, double seconds);
  explicit Process(Channel connection);
  /// A `group` of 0 is a new one.
  Result<> spawn(const std::vector<std::string> &arguments, int input, int output, int group);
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
