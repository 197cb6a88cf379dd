#include "command/Command.h"

#include "support/Files.h"

#include "llvm/Support/Program.h"

#include <cmath>

namespace spvrt {

Result<CommandOutcome> runCommand(const std::vector<std::string> &arguments, std::string_view input,
                                  double seconds) {
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  if (!folder)
    return folder.error();
  std::string in = folder->path() / "in", out = folder->path() / "out",
              log = folder->path() / "log";
  SPVRT_TRY(writeFile(in, input));
  llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(arguments.front());
  if (!program)
    return CommandOutcome{-1, "", arguments.front() + " is not on the PATH"};

  CommandOutcome outcome;
  outcome.status = llvm::sys::ExecuteAndWait(
      *program, llvm::SmallVector<llvm::StringRef>(arguments.begin(), arguments.end()),
      std::nullopt, {in, out, log}, static_cast<unsigned>(std::ceil(seconds)), 0,
      &outcome.messages);
  if (Result<std::string> output = readFile(out))
    outcome.output = std::move(*output);
  // After a crash, the log is a stack trace.
  if (Result<std::string> printed = readFile(log); printed && outcome.status >= 0)
    outcome.messages = llvm::StringRef(*printed).take_front(2000).trim();
  if (outcome.status != 0 && outcome.messages.empty())
    outcome.messages = "exit status " + std::to_string(outcome.status);
  return outcome;
}

} // namespace spvrt
