#include "support/Files.h"

#include "support/Process.h"
#include "support/Text.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <unistd.h>

namespace spvrt {
namespace {

namespace fs = std::filesystem;

Error failure(const fs::path &path, std::string_view action, int code) {
  return {ErrorKind::System, path.string() + ": error: cannot " + std::string(action) + ": " +
                                 std::generic_category().message(code)};
}

/// Returns 0, or the errno of the failure.
int put(std::FILE *file, std::string_view bytes) {
  bool written = bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file) == 1;
  return written && std::fflush(file) == 0 ? 0 : errno;
}

/// Returns 0, or the errno of the failure.
int put(const fs::path &path, std::string_view bytes) {
  std::FILE *file = std::fopen(path.c_str(), "wbe");
  if (!file)
    return errno;
  int code = put(file, bytes);
  return std::fclose(file) != 0 && code == 0 ? errno : code;
}

/// Writes beside `path` and renames, so that a failure leaves an earlier file intact.
int replace(const fs::path &path, std::string_view bytes) {
  std::error_code code;
  fs::path target = fs::weakly_canonical(path, code); // Follows a link instead of replacing it.
  if (code)
    return code.value();
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) // Renaming would not ask.
    return errno;
  fs::path partial = target.parent_path() / (".spvrt-" + std::to_string(gettid()) + ".partial");
  int result = put(partial, bytes);
  if (fs::file_status old = fs::status(target, code); result == 0 && fs::exists(old))
    fs::permissions(partial, old.permissions(), code);
  if (result == 0 && std::rename(partial.c_str(), target.c_str()) != 0)
    result = errno;
  if (result != 0)
    fs::remove(partial, code);
  return result;
}

thread_local ReadLog *currentLog = nullptr;

Result<std::string> readUnlogged(const fs::path &path) {
  Error tooLarge{ErrorKind::System,
                 path.string() + ": error: cannot read: it is over the limit of 1 GiB"};
  std::error_code sizeless;
  if (path != "-" && fs::file_size(path, sizeless) > kLargestFile && !sizeless)
    return tooLarge;
  std::FILE *file = path == "-" ? stdin : std::fopen(path.c_str(), "rbe");
  if (!file)
    return failure(path, "read", errno);
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (!std::feof(file) && !std::ferror(file) && bytes.size() < kLargestFile)
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file));
  bool hasMore = bytes.size() >= kLargestFile && std::fgetc(file) != EOF;
  int code = std::ferror(file) ? errno : 0;
  if (file != stdin)
    std::fclose(file);
  if (code != 0)
    return failure(path, "read", code);
  if (hasMore)
    return tooLarge;
  return bytes;
}

} // namespace

ReadLog::ReadLog() : outer(std::exchange(currentLog, this)) {}

ReadLog::~ReadLog() { currentLog = outer; }

void ReadLog::noteMissing(const fs::path &path) {
  if (currentLog)
    currentLog->files.try_emplace(path);
}

Result<std::string> readFile(const fs::path &path) {
  Result<std::string> bytes = readUnlogged(path);
  if (currentLog)
    currentLog->files.try_emplace(path, bytes ? digestOf(*bytes) : "");
  return bytes;
}

std::string digestOfFile(const fs::path &path) {
  if (std::error_code ignored; path == "-" || !fs::is_regular_file(path, ignored))
    return "";
  Result<std::string> bytes = readUnlogged(path);
  return bytes ? digestOf(*bytes) : "";
}

Result<> writeFile(const fs::path &path, std::string_view bytes) {
  std::error_code ignored;
  int code = 0;
  if (path == "-")
    code = put(stdout, bytes);
  else if (fs::is_other(path, ignored)) // A device or a pipe cannot be replaced.
    code = put(path, bytes);
  else
    code = replace(path, bytes);
  if (code != 0)
    return failure(path, "write", code);
  return {};
}

Result<> createFolder(const std::filesystem::path &path) {
  if (std::error_code code; !std::filesystem::create_directories(path, code) && code)
    return Error{ErrorKind::System, path.string() + ": error: cannot create: " + code.message()};
  return {};
}

Result<TemporaryFolder> TemporaryFolder::create(fs::path prefix) {
  std::error_code ignored;
  if (prefix.empty())
    prefix = fs::temp_directory_path(ignored) / "spv-roundtrip-";
  std::string pattern = prefix.string() + "XXXXXX";
  if (!mkdtemp(pattern.data()))
    return failure(pattern, "create", errno);
  TemporaryFolder made(pattern);
  // A program that writes there may still be dying during the first try.
  Result<Process> remover = Process::onDeath(R"(rm -rf -- "$0" || rm -rf -- "$0")", pattern);
  if (!remover)
    return remover.error();
  made.remover = std::make_unique<Process>(std::move(*remover));
  return made;
}

TemporaryFolder::TemporaryFolder(fs::path folder) : folder(std::move(folder)) {}

TemporaryFolder::TemporaryFolder(TemporaryFolder &&other) noexcept
    : folder(std::exchange(other.folder, {})), remover(std::move(other.remover)) {}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!folder.empty())
    fs::remove_all(folder, ignored);
}

} // namespace spvrt
