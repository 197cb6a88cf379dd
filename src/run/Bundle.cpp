#include "run/Bundle.h"

#include "plan/Codec.h"
#include "support/Files.h"

#include <nlohmann/json.hpp>

namespace spvrt::run {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr const char *kManifest = "bundle.json", *kShaders = "shaders";

/// Carries an error out of the nested helpers below, to the function that was called.
template <typename T>
T orThrow(Result<T> &&result) {
  if (!result)
    throw Error(result.error());
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

/// Writes the files of one job.
struct JobWriter {
  fs::path folder;
  std::string prefix;

  std::string save(const std::string &name, std::string_view bytes) const {
    orThrow(writeFile(folder / (prefix + name), bytes));
    return prefix + name;
  }

  Json save(const std::string &name, const plan::Program &program) const {
    Json modules = Json::array();
    for (const plan::Module &module : program) {
      std::string file = name + "." + std::to_string(modules.size()) + ".spv";
      modules.push_back(module.words.empty() ? Json()
                                             : Json{{"file", save(file, asBytes(module.words))},
                                                    {"entry_point", module.entryPoint}});
    }
    return modules;
  }

  static Json describe(const plan::Refusal &refusal) {
    return refusal.reason.empty()
               ? Json()
               : Json{{"status", toString(refusal.status)}, {"reason", refusal.reason}};
  }

  Json save(const plan::Job &job) const {
    Json candidates = Json::array(), plans = Json::array();
    for (const plan::Version &version : job.candidates)
      candidates.push_back({{"check", version.index},
                            {"refusal", describe(version.refusal)},
                            {"modules", save(version.name, version.program)}});
    for (uint32_t index = 0; index < job.planCount; ++index)
      plans.push_back(
          save("plan" + std::to_string(index) + ".cbor", plan::encode(job.plan(index))));
    return {{"entry_point", job.entryPoint},
            {"refusal", describe(job.refusal)},
            {"seed", job.seed},
            {"original", save("original", job.original)},
            {"scout",
             {{"modules", save("scout", job.scout.program)},
              {"resource", job.scout.resource},
              {"blocks", job.scout.blocks}}},
            {"candidates", candidates},
            {"plans", plans},
            {"required_plans", job.requiredPlans},
            {"may_loop", job.mayLoop},
            {"expect_check", job.expectCheck == plan::kNone ? Json() : Json(job.expectCheck)}};
  }
};

struct JobReader {
  fs::path folder;

  [[noreturn]] static void reject(const fs::path &file, const std::string &cause) {
    throw Error{ErrorKind::Usage, file.string() + ": error: " + cause};
  }

  template <typename T, typename Parse>
  T load(const std::string &name, Parse parse) const {
    Result<T> parsed = parse(orThrow(readFile(folder / name)));
    if (!parsed)
      reject(folder / name, parsed.error().message);
    return std::move(*parsed);
  }

  plan::Program loadProgram(const Json &modules) const {
    plan::Program program;
    for (const Json &module : modules)
      program.push_back(module.is_null()
                            ? plan::Module{}
                            : plan::Module{load<Words>(module.at("file"), wordsFromBytes),
                                           module.at("entry_point")});
    return program;
  }

  static plan::Refusal loadRefusal(const Json &json) {
    for (Status status : {Status::Fail, Status::Inconclusive})
      if (!json.is_null() && json.at("status").get<std::string>() == toString(status))
        return {status, json.at("reason")};
    return {Status::Skipped, json.is_null() ? "" : json.at("reason").get<std::string>()};
  }

  plan::Job loadJob(const Json &json, const std::vector<std::string> &checks) const {
    const Json &scout = json.at("scout");
    plan::Job job{
        .entryPoint = json.at("entry_point"),
        .refusal = loadRefusal(json.at("refusal")),
        .original = loadProgram(json.at("original")),
        .scout = {loadProgram(scout.at("modules")), scout.at("resource"), scout.at("blocks")},
        .seed = json.at("seed"),
        .requiredPlans = json.at("required_plans"),
        .mayLoop = json.at("may_loop")};
    if (!json.at("expect_check").is_null() &&
        (job.expectCheck = json.at("expect_check")) >= checks.size())
      reject(folder / kManifest, "the expectations belong to no check");
    for (const Json &version : json.at("candidates")) {
      uint32_t index = version.at("check");
      if (index >= checks.size())
        reject(folder / kManifest, "a candidate belongs to no check");
      job.candidates.push_back({index, fs::path(checks[index]).filename(),
                                loadProgram(version.at("modules")),
                                loadRefusal(version.at("refusal"))});
    }
    auto plans = std::make_shared<std::vector<plan::Plan>>();
    for (const Json &file : json.at("plans")) {
      const plan::Plan &plan =
          plans->emplace_back(load<plan::Plan>(file, plan::decode<plan::Plan>));
      if (!job.scout.program.empty() &&
          (job.scout.resource >= plan.resources.size() ||
           plan.resources[job.scout.resource].data.size() < job.scout.reportSize()))
        reject(folder / file.get<std::string>(), "the plan belongs to another shader");
    }
    job.planCount = static_cast<uint32_t>(plans->size());
    job.plan = [plans](uint32_t index) { return (*plans)[index]; };
    return job;
  }
};

} // namespace

struct BundleWriter::Manifest {
  Json json;
};

struct BundleReader::Manifest {
  Json json;
};

Result<BundleWriter> BundleWriter::create(const fs::path &folder, const Options &options) {
  try {
    if (fs::exists(folder / kManifest) && BundleReader::open(folder)) {
      fs::remove(folder / kManifest);
      fs::remove_all(folder / kShaders);
    } else if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
      return Error{ErrorKind::Usage,
                   folder.string() + ": error: this is neither an empty folder nor a bundle"};
    }
    fs::create_directories(folder / kShaders);
  } catch (const fs::filesystem_error &error) {
    return Error{ErrorKind::System, folder.string() + ": error: " + error.code().message()};
  }
  BundleWriter writer;
  writer.folder = folder;
  writer.manifest = std::make_shared<Manifest>();
  writer.manifest->json = {
      {"bundle_version", kVersion},
      {"timeout_seconds", options.timeoutSeconds},
      {"tolerance_ulps", options.toleranceUlps ? Json(*options.toleranceUlps) : Json()},
      {"shaders", Json::array()}};
  return writer;
}

Result<> BundleWriter::add(const BundledShader &shader) {
  Json &shaders = manifest->json["shaders"];
  Json jobs = Json::array();
  try {
    for (const plan::Job &job : shader.jobs) {
      std::string prefix = std::string(kShaders) + "/" + std::to_string(shaders.size()) + "-" +
                           std::to_string(jobs.size()) + "/";
      std::error_code ignored; // Writing reports it.
      fs::create_directories(folder / prefix, ignored);
      jobs.push_back(JobWriter{folder, prefix}.save(job));
    }
  } catch (const Error &error) {
    return error;
  }
  shaders.push_back({{"path", shader.path}, {"checks", shader.checks}, {"jobs", jobs}});
  return {};
}

Result<> BundleWriter::finish() {
  return writeFile(folder / kManifest,
                   manifest->json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n");
}

Result<BundleReader> BundleReader::open(const fs::path &folder) {
  BundleReader reader;
  reader.folder = folder;
  reader.manifest = std::make_shared<Manifest>();
  try {
    const Json &json = reader.manifest->json = Json::parse(orThrow(readFile(folder / kManifest)));
    if (json.at("bundle_version") != kVersion)
      JobReader::reject(folder / kManifest, "this runner reads bundles of version " +
                                                std::to_string(kVersion) + ", not " +
                                                json.at("bundle_version").dump());
    if (!json.at("shaders").is_array())
      JobReader::reject(folder / kManifest, "'shaders' is not a list");
    reader.options.timeoutSeconds = json.at("timeout_seconds");
    if (!json.at("tolerance_ulps").is_null())
      reader.options.toleranceUlps = json.at("tolerance_ulps").get<uint64_t>();
  } catch (const Json::exception &error) {
    return Error{ErrorKind::Usage, (folder / kManifest).string() + ": error: " + error.what()};
  } catch (const Error &error) {
    return error;
  }
  return reader;
}

size_t BundleReader::size() const { return manifest->json["shaders"].size(); }

Result<BundledShader> BundleReader::read(size_t index) const {
  try {
    const Json &json = manifest->json.at("shaders").at(index);
    BundledShader shader{json.at("path"), json.at("checks")};
    for (const Json &job : json.at("jobs"))
      shader.jobs.push_back(JobReader{folder}.loadJob(job, shader.checks));
    return shader;
  } catch (const Json::exception &error) {
    return Error{ErrorKind::Usage, (folder / kManifest).string() + ": error: " + error.what()};
  } catch (const Error &error) {
    return error;
  }
}

} // namespace spvrt::run
