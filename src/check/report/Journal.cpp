#include "check/report/Journal.h"

#include "check/report/Formats.h"
#include "support/Files.h"

#include <fcntl.h>
#include <unistd.h>

namespace spvrt::report {

Journal::Journal(std::filesystem::path given, Report head)
    : path(std::move(given)), head(std::move(head)) {
  this->head.complete = false;
  if (std::error_code ignored; path == "-" || std::filesystem::is_other(path, ignored))
    path.clear();
}

Journal::~Journal() {
  if (file >= 0)
    close(file);
}

void Journal::add(const Shader &shader) {
  if (path.empty())
    return;
  if (file >= 0) {
    std::string text = (",\n" + toJson(shader)) += kJsonEnd;
    off_t end = lseek(file, -std::ssize(kJsonEnd), SEEK_END);
    if (pwrite(file, text.data(), text.size(), end) != std::ssize(text))
      path.clear();
    return;
  }
  head.shaders.push_back(shader);
  if (shader.reused)
    return;
  if (!writeFile(path, toJson(head)) || (file = open(path.c_str(), O_WRONLY | O_CLOEXEC)) < 0)
    path.clear();
  head.shaders = {};
}

} // namespace spvrt::report
