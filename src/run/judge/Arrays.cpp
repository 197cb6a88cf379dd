#include "run/judge/Arrays.h"

#include "run/plan/Npy.h"
#include "support/Files.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {

std::vector<std::string> fileStemsOf(const plan::Plan &plan,
                                     const std::function<bool(const plan::Resource &)> &isWanted) {
  std::vector<std::string> stems;
  std::set<std::string> taken;
  for (const plan::Resource &resource : plan.resources) {
    std::string &stem = stems.emplace_back();
    if (!isWanted(resource))
      continue;
    std::string label = resource.label.empty() ? "outputs" : resource.label.substr(0, 200);
    std::ranges::replace_if(
        label, [](unsigned char letter) { return !std::isalnum(letter) && letter != '.'; }, '_');
    stem = label;
    for (int number = 2; !taken.insert(stem).second; ++number)
      stem = formatted("{}-{}", label, number);
  }
  return stems;
}

Result<std::vector<std::string>> saveArrays(const std::filesystem::path &folder,
                                            const std::string &stem, const Outputs &outputs) {
  const auto &[plan, before, after] = outputs;
  std::vector<std::string> names = fileStemsOf(plan, [](const plan::Resource &each) {
    return !each.data.empty() && (each.observed || !each.label.empty());
  });
  for (const plan::Pipeline &pipeline : plan.pipelines)
    for (auto [index, key] :
         {std::pair(pipeline.pushConstants, "push"),
          std::pair(pipeline.rayTracing.record.value_or(plan::kNone), "record")})
      if (index < names.size() && names[index].empty())
        for (names[index] = key; std::ranges::count(names, names[index]) > 1;)
          names[index] += '_';
  std::vector<std::string> paths;
  std::error_code ignored; // Writing reports it.
  std::filesystem::create_directories(folder, ignored);
  for (size_t index = 0; index < names.size(); ++index) {
    const plan::Resource &resource = plan.resources[index];
    auto save = [&](std::string_view role, const plan::Bytes &contents) {
      paths.push_back(folder / formatted("{}.{}.{}.npy", stem, names[index], role));
      return writeFile(paths.back(), plan::toNpy(resource, contents));
    };
    if (names[index].empty())
      continue;
    SPVRT_TRY(save("input", resource.data));
    if (resource.observed && !before.contents.empty() &&
        (before.contents[index] != resource.data || after.contents[index] != resource.data)) {
      SPVRT_TRY(save("before", before.contents[index]));
      SPVRT_TRY(save("after", after.contents[index]));
    }
  }
  return paths;
}

} // namespace spvrt::run
