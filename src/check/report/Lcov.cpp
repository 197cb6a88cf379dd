#include "check/report/Formats.h"

#include "support/Format.h"

namespace spvrt::report {

std::string toLcov(const Report &report) {
  // By file and line, the shaders in which any of its code ran.
  std::map<std::string, std::map<uint32_t, size_t>> counts;
  for (const Shader &shader : report.shaders)
    if (const Check *run = shader.find("run"); run && run->verdict)
      for (const auto &[file, lines] : run->verdict->evidence.coverage)
        for (auto [number, reach] : lines)
          counts[std::filesystem::path(file).lexically_normal()][number] +=
              reach != run::Reach::Missed;
  std::string text;
  for (const auto &[file, lines] : counts) {
    if (file.find_first_of("\r\n") != std::string::npos) // The format has no way to write these.
      continue;
    text += formatted("TN:\nSF:{}\n", file);
    size_t hit = 0;
    for (auto [number, count] : lines) {
      text += formatted("DA:{},{}\n", number, count);
      hit += count != 0;
    }
    text += formatted("LH:{}\nLF:{}\nend_of_record\n", hit, lines.size());
  }
  return text;
}

} // namespace spvrt::report
