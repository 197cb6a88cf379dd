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
  Isolated(const Announce &announce, const Limits &limits, std::string output)
      : limits(limits), announce(announce), output(std::move(output)) {}

  /// `loadInput`, which refuses a file that the command's output would replace.
  Result<Input> load(const std::string &path, InputOptions options);
  /// Names the next step on the file that was loaded last.
  void begin(std::string_view step, bool isTimed = true) const;
  /// Writes the command's output, and returns the exit status.
  int write(std::string_view bytes) const;

  const Limits &limits;

private:
  const Announce &announce;
  std::string output, path;
};

/// Adds --memory-limit, and --timeout unless `timeoutSeconds` is that of another option already.
/// `output` is the path of -o, if the command has one. Both must outlive the parser.
Command isolated(CLI::App *parser, const std::string *output, std::function<int(Isolated &)> work,
                 const double *timeoutSeconds = nullptr);

} // namespace spvrt::tool
