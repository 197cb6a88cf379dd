#pragma once

#include "run/plan/Job.h"
#include "spvrt/Check.h"

namespace spvrt {

/// The job of a shader's only entry point, with one launch chosen: `plain`, unless the options name
/// another.
Result<plan::Job> jobOfOneLaunch(const Input &input, const run::Options &options);

struct Launched {
  /// The contents of each file, by its name: a .npy for each output, and a .png for each image.
  std::map<std::string, std::string> files;
  std::string device;
  /// By the device's timestamps, or the time of the simulation.
  std::optional<double> seconds;
  /// Those that the simulator has executed, once for each invocation.
  uint64_t instructions = 0;
  /// The workgroups, if they were chosen to fit the user's data.
  std::optional<run::Grid> fittedDispatch;
  /// Why the results may be undefined, what was not read, and what was not written.
  std::vector<std::string> warnings;
  /// What the simulator has found that Vulkan forbids. After some, there are no files.
  std::vector<plan::Fault> faults;
};

/// Runs that launch on Vulkan or, given a path, on the CPU. An error is `Unsupported` if the launch
/// gives no result.
Result<Launched> launchOnce(const Input &input, const run::Options &options,
                            std::optional<cpu::Path> path, run::Session &session);

/// The same on the simulator.
Result<Launched> launchOnSimulator(const Input &input, const run::Options &options);

} // namespace spvrt
