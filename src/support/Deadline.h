#pragma once

namespace spvrt {

/// A time limit for another process, which a busy machine does not shorten. It has passed once that
/// much time has, and the process, with those that it has started since, has either computed for as
/// long or is no longer computing.
class Deadline {
public:
  Deadline(int pid, double seconds);

  /// To be asked several times a second.
  bool hasPassed();
  double seconds() const { return limit; }

private:
  struct Reading {
    double wall, cpu;
  };
  Reading read() const;
  /// The CPU time of the descendants that have started since the first reading.
  double cpuOfDescendants() const;

  int pid;
  double limit;
  /// At the start, and when it was last seen to compute.
  Reading first, active;
};

} // namespace spvrt
