#include "check/input/Compilers.h"

#include "support/Files.h"
#include "support/Format.h"
#include "support/Process.h"
#include "support/Text.h"

namespace spvrt {

const std::vector<std::string> *findCompiler(const std::filesystem::path &path,
                                             const InputOptions &options) {
  std::string name = toLower(path.filename().string());
  // The longest suffix counts, so `frag.hlsl` may have a command of its own.
  for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1))
    if (auto found = options.compilers.find(name.substr(dot + 1)); found != options.compilers.end())
      return &found->second;
  return nullptr;
}

Result<std::string> runCompiler(const std::vector<std::string> &command,
                                const std::filesystem::path &path, const InputOptions &options) {
  constexpr double kUnlimited = 1e6; // The step that this is has the time limit.
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  if (!folder)
    return folder.error();
  std::filesystem::path output = folder->path() / "out.spv";
  std::vector<std::string> arguments;
  for (const std::string &word : command)
    if (word == "{defines}")
      for (const std::string &define : options.defines)
        arguments.push_back("-D" + define);
    else if (word == "{in}")
      arguments.push_back((path.string().starts_with('-') ? "./" : "") + path.string());
    else
      arguments.push_back(word == "{out}" ? output.string() : word);
  announce(options.onActivity, command.front());
  Result<CommandOutcome> ran = Process::run(arguments, "", kUnlimited);
  if (!ran)
    return ran.error();
  // Compilers print their errors to either stream.
  std::string messages(trim(ran->output + "\n" + ran->messages));
  ReadLog ownFiles;
  Result<std::string> bytes = readFile(output);
  if (ran->status != 0 || !bytes)
    return Error{ErrorKind::InvalidInput,
                 formatted("{}: error: {} {}{}{}", path.string(), command.front(),
                           ran->status != 0 ? "failed" : "wrote no {out}",
                           messages.empty() ? "" : ": ", messages)};
  return bytes;
}

std::optional<Error> findMissingCompiler(const std::filesystem::path &path) {
  struct Language {
    std::string_view suffix, name, command;
  };
  constexpr Language kLanguages[] = {
      {"hlsl", "HLSL", "dxc -spirv -T cs_6_0 {in} -Fo {out}"},
      {"slang", "Slang", "slangc {in} -target spirv -o {out}"},
      {"wgsl", "WGSL", "naga {in} {out}"},
      {"cl", "OpenCL C", "clspv {in} -o {out}"},
  };
  for (auto [suffix, name, command] : kLanguages)
    if (toLower(path.extension().string()) == formatted(".{}", suffix))
      return Error{ErrorKind::Usage,
                   formatted("{}: error: {} needs a compiler; name one, as in --compiler {}='{}'",
                             path.string(), name, suffix, command)};
  return std::nullopt;
}

} // namespace spvrt
