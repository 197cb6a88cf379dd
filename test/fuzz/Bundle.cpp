// Damaged bundles, read and then judged on a stand-in for the driver.
//
// An input is bundle.json and then, for each other file, `<FILE>name<FILE>bytes`.

#include "JsonMutator.h"

#include "check/report/Describe.h"
#include "check/report/Formats.h"
#include "check/report/Terminal.h"
#include "run/bundle/Bundle.h"
#include "run/bundle/Layout.h"
#include "run/judge/Judge.h"
#include "run/plan/Codec.h"
#include "spvrt/Spirv.h"
#include "support/Files.h"

#include <fstream>

using namespace spvrt;
using fuzz::Json;

namespace {

constexpr std::string_view kSeparator = "<FILE>";

/// The bytes of the manifest, and then a name and bytes in turn.
std::vector<std::string_view> split(std::string_view input) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= input.size(); start += parts.back().size() + kSeparator.size())
    parts.push_back(input.substr(start, input.find(kSeparator, start) - start));
  return parts;
}

/// The runner leaves this to digests or, for older bundles, to a process that it can lose.
bool hasValidModules(const plan::Workload &shader) {
  auto isValid = [](const plan::Program &program) {
    return std::ranges::all_of(program, [](const plan::Module &module) {
      return module.words.empty() ||
             !findViolation(module.words, {*parseTargetEnv("spv1.6"), true});
    });
  };
  return std::ranges::all_of(shader.jobs, [&](const plan::Job &job) {
    return isValid(job.original) &&
           std::ranges::all_of(job.candidates, isValid, &plan::Candidate::program);
  });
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
      for (const plan::Candidate &version : job.candidates)
        isCandidate |= &version.program == &program;
    plan::Outcome outcome;
    for (const plan::Resource &resource : plan.resources) {
      plan::Bytes &bytes =
          outcome.contents.emplace_back(resource.observed ? resource.data.bytes() : plan::Bytes());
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
  Json json = isManifest                         ? Json::parse(part, nullptr, false)
              : plan::decode<plan::Stored>(part) ? Json::from_cbor(part)
                                                 : Json(Json::value_t::discarded);
  if (json.is_discarded() || random.oneIn(6))
    return LLVMFuzzerMutate(data, size, maxSize);
  fuzz::mutate(json, random);
  std::string bytes;
  if (isManifest)
    bytes = json.dump();
  else
    Json::to_cbor(json, bytes);
  return fuzz::store(input.replace(part.data() - input.data(), part.size(), bytes), data, maxSize);
}

SPVRT_FUZZ_TARGET {
  static Result<TemporaryFolder> folder = TemporaryFolder::create();
  for (const auto &left : std::filesystem::directory_iterator(folder->path()))
    std::filesystem::remove_all(left);
  std::vector<std::string_view> parts = split(fuzz::asText(data, size));
  for (size_t index = 0; index < parts.size(); index += 2)
    if (std::string_view name = index ? parts[index - 1] : "bundle.json";
        name.find('/') == std::string_view::npos)
      std::ofstream(folder->path() / name) << parts[index];

  // With right digests, the damage reaches the checks behind them.
  if (Json manifest = Json::parse(parts.front(), nullptr, false);
      !jsonNestsDeeperThan(parts.front(), 32) && manifest.contains("checksum") &&
      manifest["shaders"].is_array()) {
    for (Json &shader : manifest["shaders"])
      if (shader.contains("digest"))
        shader["digest"] = digestOf(parts.back());
    manifest["checksum"] = run::checksumOf(manifest);
    std::ofstream(folder->path() / "bundle.json") << manifest;
  }

  Result<run::BundleReader> bundle = run::BundleReader::open(folder->path());
  for (size_t index = 0; bundle && index < bundle->size(); ++index) {
    Result<plan::Workload> shader = bundle->read(index);
    if (!shader)
      break;
    if (!hasValidModules(*shader))
      continue;
    if (size % 8 == 0)
      bundle->options.keep = folder->path();
    StandIn driver(*shader);
    auto verdicts = run::judge(shader->jobs, shader->checks.size(),
                               {.reference = driver, .options = bundle->options});
    report::Shader entry{.path = shader->path};
    for (size_t check = 0; verdicts && check < verdicts->size(); ++check)
      entry.checks.push_back(report::describe(shader->checks[check], (*verdicts)[check]));
    (void)report::toEvidenceText(entry);
    (void)report::toIndentedJson({.shaders = {entry}});
  }
  return 0;
}
