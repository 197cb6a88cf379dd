#pragma once

#include "spvrt/Core.h"

#include <CLI/CLI.hpp>

#include <functional>

namespace spvrt::tool {

enum ExitStatus : uint8_t {
  /// No check failed.
  ExitSuccess = 0,
  /// A check failed: an invalid shader, or a difference.
  ExitFailed = 1,
  /// Wrong usage, an unreadable path, or no Vulkan device.
  ExitUsage = 2,
  /// Only for subcommands: a comparison was inconclusive or skipped, or a limit was reached.
  ExitUndecided = 3,
};

/// A command's arguments, and what to do once they are parsed. `run` returns the exit status.
struct Command {
  CLI::App *parser;
  std::function<int()> run;
};

/// Prints the error, and returns the exit status for its kind.
int fail(const Error &error);

/// Prints a line to standard error.
void warn(std::string_view line);

/// Takes the place of the last such line on standard error, if that is a terminal.
void showProgress(const std::string &line);

/// Returns `status`, unless standard output could not be written.
int flushOutput(int status);

// Each is defined in a file of its own, and listed in Main.cpp.
Command addBundleCommand(CLI::App &app);
Command addCfgCommand(CLI::App &app);
Command addCompareCommand(CLI::App &app);
Command addDevicesCommand(CLI::App &app);
Command addDiffCommand(CLI::App &app);
Command addExportCommand(CLI::App &app);
Command addImportCommand(CLI::App &app);
Command addQualifyCommand(CLI::App &app);
Command addRecordCommand(CLI::App &app);
Command addReduceCommand(CLI::App &app);
Command addRunCommand(CLI::App &app);
Command addMergeCommand(CLI::App &app);

/// If the command is `capture`, this takes the words from `--` on off the command line. They must
/// reach the program as they are, and the parser would read `[a,b]` as a list.
Command addCaptureCommand(CLI::App &app, int &argc, char **argv);

/// The main job, which is `app` itself.
Command addCheckCommand(CLI::App &app);

/// A line for `--version`: the device that a run would use, with its driver, or why there is none.
std::string describeDefaultDevice();

} // namespace spvrt::tool
