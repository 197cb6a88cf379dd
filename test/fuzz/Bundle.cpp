// Damaged bundles, read and then judged on a stand-in for the driver.
//
// An input is bundle.json and then, for each other file, `<FILE>name<FILE>bytes`.

#include "Fuzz.h"

#include "check/report/Describe.h"
#include "check/report/Formats.h"
#include "check/report/Terminal.h"
#include "run/bundle/Bundle.h"
#include "run/judge/Judge.h"
#include "run/plan/Codec.h"
#include "support/Files.h"

#include <nlohmann/json.hpp>

#include <fstream>

using namespace spvrt;
using Json = nlohmann::json;

namespace {

constexpr std::string_view kSeparator = "<FILE>";

/// The bytes of the manifest, and then a name and bytes in turn.
std::vector<std::string_view> split(std::string_view input) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= input.size(); start += parts.back().size() + kSeparator.size())
    parts.push_back(input.substr(start, input.find(kSeparator, start) - start));
  return parts;
}

void collect(Json &json, std::vector<Json *> &all) {
  all.push_back(&json);
  if (json.is_structured())
    for (Json &part : json)
      collect(part, all);
}

void mutate(Json &root, fuzz::Random &random) {
  std::vector<Json *> all;
  collect(root, all);
  Json &victim = *random.pick(all);
  if (random.oneIn(12)) {
    const std::array<Json, 6> odd{nullptr, -1, 1e300, 0.5, Json::array(), *random.pick(all)};
    victim = random.pick(odd);
  } else if (victim.is_number()) {
    victim = random.number();
  } else if (victim.is_boolean()) {
    victim = !victim.get<bool>();
  } else if (victim.is_binary()) {
    victim.get_binary().resize(random.below(victim.get_binary().size() + 9), random.number());
  } else if (victim.is_array() && !victim.empty() && random.oneIn(2)) {
    victim.push_back(Json(random.pick(victim)));
  } else if (victim.is_structured() && !victim.empty()) {
    victim.erase(std::next(victim.begin(), static_cast<ptrdiff_t>(random.below(victim.size()))));
  } else if (const Json &other = *random.pick(all); other.is_string()) {
    victim = Json(other);
  }
}

/// Writes to all that is observed, and answers candidates otherwise than the original.
class StandIn final : public run::Backend {
public:
  explicit StandIn(const plan::Workload &shader) : shader(shader) {}

  void beginJob() override {}
  plan::DeviceInfo device() const override { return {}; }

  plan::Outcome execute(const plan::Plan &plan, const plan::Program &program) override {
    bool isCandidate = false;
    for (const plan::Job &job : shader.jobs)
      for (const plan::Version &version : job.candidates)
        isCandidate |= &version.program == &program;
    plan::Outcome outcome;
    for (const plan::Resource &resource : plan.resources) {
      plan::Bytes &bytes =
          outcome.contents.emplace_back(resource.observed ? resource.data : plan::Bytes());
      for (size_t place = 8; place < bytes.size(); place += 1 + place / 8)
        bytes[place] ^= isCandidate && plan.resources.size() % 3 ? std::byte{0x7F} : std::byte{1};
    }
    return outcome;
  }

private:
  const plan::Workload &shader;
};

} // namespace

SPVRT_FUZZ_MUTATOR {
  fuzz::Random random(seed);
  std::string input(fuzz::asText(data, size));
  std::vector<std::string_view> parts = split(input);
  std::vector<std::string_view> plans;
  for (size_t index = 2; index < parts.size(); index += 2)
    if (parts[index - 1].ends_with(".cbor"))
      plans.push_back(parts[index]);
  bool isManifest = plans.empty() || random.oneIn(4);
  std::string_view part = isManifest ? parts.front() : random.pick(plans);
  Json json = isManifest                       ? Json::parse(part, nullptr, false)
              : plan::decode<plan::Plan>(part) ? Json::from_cbor(part)
                                               : Json(Json::value_t::discarded);
  if (json.is_discarded() || random.oneIn(6))
    return LLVMFuzzerMutate(data, size, maxSize);
  mutate(json, random);
  std::string bytes;
  if (isManifest)
    bytes = json.dump();
  else
    Json::to_cbor(json, bytes);
  return fuzz::store(input.replace(part.data() - input.data(), part.size(), bytes), data, maxSize);
}

SPVRT_FUZZ_TARGET {
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  std::vector<std::string_view> parts = split(fuzz::asText(data, size));
  for (size_t index = 0; index < parts.size(); index += 2)
    if (std::string_view name = index ? parts[index - 1] : "bundle.json";
        name.find('/') == std::string_view::npos)
      std::ofstream(folder->path() / name) << parts[index];

  Result<run::BundleReader> bundle = run::BundleReader::open(folder->path());
  for (size_t index = 0; bundle && index < bundle->size(); ++index) {
    Result<plan::Workload> shader = bundle->read(index);
    if (!shader)
      break;
    if (size % 8 == 0)
      bundle->options.keep = folder->path();
    StandIn driver(*shader);
    auto verdicts = run::judge(driver, shader->jobs, shader->checks.size(), bundle->options);
    report::Shader entry{.path = shader->path};
    for (size_t check = 0; verdicts && check < verdicts->size(); ++check)
      entry.checks.push_back(report::describe(shader->checks[check], (*verdicts)[check]));
    (void)report::toEvidenceText(entry);
    (void)report::toIndentedJson({.shaders = {entry}});
  }
  return 0;
}
