#include "Recorder.h"

#include "support/Files.h"

#include <algorithm>
#include <cstdio>

#include <fcntl.h>
#include <unistd.h>

namespace spvrt::layer {
namespace {

namespace fs = std::filesystem;
using Kind = capture::Event::Kind;

std::string variable(const char *name) {
  const char *value = secure_getenv(name);
  return value ? value : "";
}

} // namespace

Recorder::Recorder()
    : journal(variable(capture::kJournalVariable)), saveTo(variable(capture::kSaveVariable)),
      replaceFrom(variable(capture::kReplaceVariable)) {}

std::string Recorder::save(WordSpan module) {
  std::string name = capture::nameOfModule(module);
  if (!isSaving() || !saved.insert(name).second)
    return name;
  fs::path file = fs::path(saveTo) / (name + ".spv");
  std::error_code ignored;
  // A file of that name is from an earlier run, and the user may have edited it since.
  if (Result<> written = fs::exists(file, ignored) ? Result<>() : writeFile(file, asBytes(module)))
    log({Kind::Saved, name});
  else
    miss(name, written.error().message);
  return name;
}

WordSpan Recorder::replace(WordSpan module) {
  if (!isReplacing())
    return {};
  std::string name = capture::nameOfModule(module);
  auto [known, isNew] = replacements.try_emplace(name);
  if (!isNew)
    return known->second;
  fs::path file = fs::path(replaceFrom) / (name + ".spv");
  Result<std::string> bytes = readFile(file);
  Result<Words> words = bytes ? wordsFromBytes(*bytes) : bytes.error();
  if (std::error_code ignored; !words) {
    miss(name, fs::exists(file, ignored) ? words.error().message : "the folder has no file for it");
    return {};
  }
  log({std::ranges::equal(*words, module) ? Kind::ReplacedByEqual : Kind::Replaced, name});
  return known->second = std::move(*words);
}

void Recorder::miss(const std::string &name, const std::string &reason) {
  if (missed.insert(name).second)
    log({.kind = Kind::Missed, .module = name, .reason = reason});
}

void Recorder::log(const capture::Event &event) const {
  // The first line feed ends a line that a full disk has cut short.
  std::string line =
      "\n" + nlohmann::json(event).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  int file = open(journal.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  // One write, so that the lines of several processes do not mix.
  if (file < 0 || write(file, line.data(), line.size()) != std::ssize(line))
    std::perror("spv-roundtrip: warning: the capture is incomplete");
  if (file >= 0)
    close(file);
}

} // namespace spvrt::layer
