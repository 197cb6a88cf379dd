#pragma once

#include "Commands.h"
#include "spvrt/Check.h"
#include "support/Outputs.h"
#include "support/Watchdog.h"

// For the commands that do not go through workers, and so need a process of their own to lose.

namespace spvrt::tool {

/// What such a command does its work through.
class Isolated {
public:
  Isolated(const Announce &announce, const Limits &limits, std::string output,
           const CLI::App &command)
      : limits(limits), announce(announce), command(command), output(std::move(output)) {}

  /// `loadInput`, which refuses a file that the command's output would replace. A manifest must
  /// list one shader, and adds its options to `options`.
  Result<Input> load(const std::string &path, RoundTripOptions &options);
  Result<Input> load(const std::string &file, InputOptions input) {
    RoundTripOptions options{std::move(input)};
    return load(file, options);
  }
  /// It is an error if one of these outputs would replace a file that has been read.
  Result<> spareRead(const Outputs &outputs) const;
  /// Names the next step on the file that was loaded last.
  void begin(std::string_view step, bool isTimed = true) const;
  /// Writes the command's output, and returns the exit status.
  int write(std::string_view bytes) const;

  const Limits &limits;

private:
  const Announce &announce;
  const CLI::App &command;
  std::string output, path;
  std::map<std::string, std::string> read;
};

/// Returns the exit status.
int runIsolated(const Limits &limits, const std::string &output, const CLI::App &command,
                const std::function<int(Isolated &)> &work);

/// Adds --memory-limit, and --timeout unless `timeoutSeconds` is that of another option already.
/// `output` is the path of -o, if the command has one. Both must outlive the parser.
Command isolated(CLI::App *parser, const std::string *output, std::function<int(Isolated &)> work,
                 const double *timeoutSeconds = nullptr);

} // namespace spvrt::tool
