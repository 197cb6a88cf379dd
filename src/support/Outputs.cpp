#include "support/Outputs.h"

#include "support/Format.h"
#include "support/Text.h"

#include <fstream>
#include <iomanip>

namespace spvrt {
namespace {

namespace fs = std::filesystem;

fs::path placeOf(const fs::path &path) {
  std::error_code ignored;
  fs::path place = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return place.has_filename() ? place : place.parent_path();
}

Error refusal(const fs::path &path, const std::string &cause) {
  return {ErrorKind::Usage, formatted("{}: error: {}", path.string(), cause)};
}

} // namespace

const std::string *Outputs::findOptionCovering(const fs::path &place) const {
  for (fs::path each = place; each.has_relative_path(); each = each.parent_path())
    if (auto found = options.find(each); found != options.end())
      return &found->second;
  return nullptr;
}

Result<> Outputs::add(const fs::path &path, std::string_view option) {
  if (std::error_code ignored; path.empty() || path == "-" || fs::is_other(path, ignored))
    return {};
  auto [entry, isNew] = options.try_emplace(placeOf(path), option);
  if (!isNew)
    return refusal(path, formatted("both {} and {} would write it", entry->second, option));
  return {};
}

Result<> Outputs::addReport(const fs::path &path, std::string_view option, std::string_view suffix,
                            std::string_view opening) {
  std::string start;
  if (std::error_code ignored; path != "-" && fs::is_regular_file(path, ignored))
    std::ifstream(path) >> std::setw(64) >> start;
  if (!start.empty() && !start.starts_with(opening) && toLower(path.extension().string()) != suffix)
    return refusal(path, formatted("{} would replace this file, which is not such a report; is the "
                                   "report's name missing?",
                                   option));
  return add(path, option);
}

Result<> Outputs::spare(const fs::path &input) const {
  if (options.empty() || input.empty())
    return {};
  if (const std::string *option = findOptionCovering(placeOf(input == "-" ? "/dev/stdin" : input)))
    return refusal(input, formatted("this is an input, and {} would replace it", *option));
  return {};
}

Result<> Outputs::spareAll(const std::map<std::string, std::string> &digests) const {
  for (const auto &[file, digest] : digests)
    if (!digest.empty())
      SPVRT_TRY(spare(file));
  return {};
}

} // namespace spvrt
