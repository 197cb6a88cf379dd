#include "run/bundle/Bundle.h"

#include "run/plan/Check.h"
#include "run/plan/Codec.h"
#include "run/search/Jobs.h"
#include "spirv/binary/Module.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <nlohmann/json.hpp>

namespace spvrt::run {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr int kVersion = 2;
constexpr uint64_t kMostShaderBytes = uint64_t{4} << 30;
constexpr int kDeepestManifest = 32;
constexpr const char *kManifest = "bundle.json", *kShaders = "shaders", *kDraft = ".draft";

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
    return refusal ? Json{{"status", toString(refusal->status)}, {"reason", refusal->reason}}
                   : Json();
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
            {"candidates", candidates},
            {"plans", plans},
            {"required_plans", job.requiredPlans},
            {"expect_check", job.expectCheck == plan::kNone ? Json() : Json(job.expectCheck)}};
  }
};

/// Reads the files of one shader, and trusts none of them.
struct JobReader {
  fs::path folder;
  uint64_t bytesRead = 0;

  [[noreturn]] static void reject(const fs::path &file, const std::string &cause) {
    throw Error{ErrorKind::Usage, file.string() + ": error: " + cause};
  }

  template <typename T>
  static T orReject(const fs::path &file, Result<T> &&result) {
    if (!result)
      reject(file, result.error().message);
    return orThrow(std::move(result));
  }

  uint64_t whole(const Json &json, const char *key, uint64_t most) const {
    if (!json.at(key).is_number_unsigned() || json.at(key).get<uint64_t>() > most)
      reject(folder / kManifest, std::string("'") + key + "' is no whole number within its range");
    return json.at(key);
  }

  uint32_t word(const Json &json, const char *key, uint64_t most = UINT32_MAX) const {
    return static_cast<uint32_t>(whole(json, key, most));
  }

  static const Json::array_t &list(const Json &json, const char *key) {
    return json.at(key).get_ref<const Json::array_t &>();
  }

  std::string read(const std::string &name) {
    if (fs::path(name).is_absolute() || std::ranges::count(fs::path(name), "..") > 0)
      reject(folder / kManifest, "'" + name + "' lies outside the bundle");
    if (std::error_code ignored; fs::is_other(folder / name, ignored))
      reject(folder / name, "this is no regular file");
    std::string bytes = orThrow(readFile(folder / name));
    if ((bytesRead += bytes.size()) > kMostShaderBytes)
      reject(folder / name, "the files of one shader take more than 4 GiB");
    return bytes;
  }

  plan::Module loadModule(const Json &json) {
    std::string name = json.at("file");
    Words words = orReject(folder / name, wordsFromBytes(read(name)));
    orReject(folder / name, binary::Module::parse(words));
    return {std::move(words), json.at("entry_point")};
  }

  plan::Plan loadPlan(const std::string &name, const plan::Job &job) {
    plan::Plan plan = orReject(folder / name, plan::decode<plan::Plan>(read(name)));
    orReject(folder / name, plan::check(plan));
    if (!job.refusal) {
      orReject(folder / name, plan::check(plan, job.original));
      for (const plan::Version &version : job.candidates)
        if (!version.refusal)
          orReject(folder / name, plan::check(plan, version.program));
    }
    return plan;
  }

  plan::Program loadProgram(const Json::array_t &modules) {
    plan::Program program;
    for (const Json &module : modules)
      program.push_back(module.is_null() ? plan::Module{} : loadModule(module));
    return program;
  }

  /// Generating launches takes the modules to be valid, which only their digest can vouch for here.
  plan::Workload loadSources(const Json &json) {
    std::string name = json.at("sources"), bytes = read(name);
    if (json.at("digest") != digestOf(bytes))
      reject(folder / name, "the file is damaged: its digest is not that in bundle.json");
    plan::Workload workload =
        orReject(folder / name,
                 search::makeWorkload(orReject(folder / name, plan::decode<plan::Sources>(bytes))));
    workload.path = json.at("path");
    return workload;
  }

  /// Each status of a refusal has one kind, so that is not stored.
  static plan::Refusal loadRefusal(const Json &json) {
    if (json.is_null())
      return std::nullopt;
    std::optional<Status> status = parseStatus(json.at("status").get<std::string>());
    if (status == Status::Fail)
      return Verdict::fail(Kind::MissingEntryPoint, json.at("reason"));
    return status == Status::Inconclusive ? Verdict::inconclusive(Kind::NoOutput, json.at("reason"))
                                          : Verdict::skipped(Kind::Unsupported, json.at("reason"));
  }

  plan::Job loadJob(const Json &json, const std::vector<std::string> &checks) {
    plan::Job job{.entryPoint = json.at("entry_point"),
                  .refusal = loadRefusal(json.at("refusal")),
                  .original = loadProgram(list(json, "original")),
                  .seed = whole(json, "seed", UINT64_MAX),
                  .requiredPlans = word(json, "required_plans")};
    if (!json.at("expect_check").is_null() &&
        (job.expectCheck = word(json, "expect_check")) >= checks.size())
      reject(folder / kManifest, "the expectations belong to no check");
    for (const Json &version : list(json, "candidates")) {
      uint32_t index = word(version, "check");
      if (index >= checks.size())
        reject(folder / kManifest, "a candidate belongs to no check");
      job.candidates.push_back({index, fs::path(checks[index]).filename(),
                                loadProgram(list(version, "modules")),
                                loadRefusal(version.at("refusal"))});
    }
    auto plans = std::make_shared<std::vector<plan::Plan>>();
    for (const Json &file : list(json, "plans"))
      plans->push_back(loadPlan(file, job));
    job.planCount = static_cast<uint32_t>(plans->size());
    job.plan = [plans](uint32_t index) { return (*plans)[index]; };
    return job;
  }
};

} // namespace

/// Shaders are written to a hidden folder within the bundle, which `finish` moves into place.
struct BundleWriter::Manifest {
  explicit Manifest(fs::path draft) : draft(std::move(draft)) {}
  Manifest(const Manifest &) = delete;
  Manifest &operator=(const Manifest &) = delete;
  ~Manifest() {
    std::error_code ignored;
    fs::remove_all(draft, ignored);
  }

  fs::path draft;
  Json json;
};

struct BundleReader::Manifest {
  Json json;
};

Result<BundleWriter> BundleWriter::create(const fs::path &folder, const Options &options) {
  try {
    auto isOccupied = [&] {
      return !fs::is_directory(folder) ||
             std::any_of(fs::directory_iterator(folder), {},
                         [](const auto &entry) { return entry.path().filename() != kDraft; });
    };
    if (fs::exists(folder) && !BundleReader::open(folder) && isOccupied())
      return Error{ErrorKind::Usage,
                   folder.string() + ": error: this is neither an empty folder nor a bundle"};
    fs::remove_all(folder / kDraft); // What a crash has left.
    fs::create_directories(folder / kDraft / kShaders);
  } catch (const fs::filesystem_error &error) {
    return Error{ErrorKind::System, folder.string() + ": error: " + error.code().message()};
  }
  BundleWriter writer;
  writer.folder = folder;
  writer.manifest = std::make_shared<Manifest>(folder / kDraft);
  writer.manifest->json = {
      {"bundle_version", kVersion},
      {"timeout_seconds", options.timeoutSeconds},
      {"tolerance_ulps", options.toleranceUlps ? Json(*options.toleranceUlps) : Json()},
      {"launches", options.launches},
      {"exact_nans", options.exactNans},
      {"pin_floats", options.pinFloats},
      {"min_coverage", options.minCoverage},
      {"shaders", Json::array()}};
  return writer;
}

Result<> BundleWriter::add(const plan::Workload &shader) {
  Json &shaders = manifest->json["shaders"];
  if (shader.sources) {
    std::string file = formatted("{}/{}.cbor", kShaders, shaders.size());
    std::string bytes = plan::encode(*shader.sources);
    shaders.push_back({{"path", shader.path}, {"sources", file}, {"digest", digestOf(bytes)}});
    return writeFile(manifest->draft / file, bytes);
  }
  Json jobs = Json::array();
  try {
    for (const plan::Job &job : shader.jobs) {
      std::string prefix = std::string(kShaders) + "/" + std::to_string(shaders.size()) + "-" +
                           std::to_string(jobs.size()) + "/";
      std::error_code ignored; // Writing reports it.
      fs::create_directories(manifest->draft / prefix, ignored);
      jobs.push_back(JobWriter{manifest->draft, prefix}.save(job));
    }
  } catch (const Error &error) {
    return error;
  }
  shaders.push_back({{"path", shader.path}, {"checks", shader.checks}, {"jobs", jobs}});
  return {};
}

Result<> BundleWriter::finish() {
  const fs::path &draft = manifest->draft;
  SPVRT_TRY(writeFile(draft / kManifest,
                      manifest->json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"));
  try {
    if (fs::exists(folder / kShaders))
      fs::rename(folder / kShaders, draft / "replaced");
    fs::rename(draft / kShaders, folder / kShaders);
    fs::rename(draft / kManifest, folder / kManifest);
    fs::remove_all(draft);
  } catch (const fs::filesystem_error &error) {
    return Error{ErrorKind::System, folder.string() + ": error: " + error.code().message()};
  }
  return {};
}

Result<BundleReader> BundleReader::open(const fs::path &folder) {
  BundleReader reader;
  reader.folder = folder;
  reader.manifest = std::make_shared<Manifest>();
  try {
    JobReader files{folder};
    auto limitDepth = [&](int depth, Json::parse_event_t, const Json &) {
      if (depth > kDeepestManifest)
        JobReader::reject(folder / kManifest, "the data nests too deeply");
      return true;
    };
    const Json &json = reader.manifest->json = Json::parse(files.read(kManifest), limitDepth);
    if (json.at("bundle_version") != 1 && json.at("bundle_version") != kVersion)
      JobReader::reject(folder / kManifest,
                        formatted("this runner reads bundles up to version {}, not {}", kVersion,
                                  json.at("bundle_version").dump()));
    if (!json.at("shaders").is_array())
      JobReader::reject(folder / kManifest, "'shaders' is not a list");
    reader.options.timeoutSeconds = json.at("timeout_seconds");
    if (reader.options.timeoutSeconds <= 0)
      JobReader::reject(folder / kManifest, "'timeout_seconds' is not positive");
    if (!json.at("tolerance_ulps").is_null())
      reader.options.toleranceUlps = files.whole(json, "tolerance_ulps", UINT64_MAX);
    if (json.at("bundle_version") != 1) {
      reader.options.launches = files.word(json, "launches", 1 << 24);
      reader.options.exactNans = json.at("exact_nans");
      reader.options.pinFloats = json.at("pin_floats");
      reader.options.minCoverage = json.at("min_coverage");
    }
  } catch (const Json::exception &error) {
    return Error{ErrorKind::Usage, (folder / kManifest).string() + ": error: " + error.what()};
  } catch (const Error &error) {
    return error;
  }
  return reader;
}

size_t BundleReader::size() const { return manifest->json["shaders"].size(); }

Result<plan::Workload> BundleReader::read(size_t index) const {
  try {
    const Json &json = manifest->json.at("shaders").at(index);
    JobReader files{folder};
    if (json.contains("sources"))
      return files.loadSources(json);
    plan::Workload shader{json.at("path"), json.at("checks")};
    for (const Json &job : JobReader::list(json, "jobs"))
      shader.jobs.push_back(files.loadJob(job, shader.checks));
    return shader;
  } catch (const Json::exception &error) {
    return Error{ErrorKind::Usage, (folder / kManifest).string() + ": error: " + error.what()};
  } catch (const Error &error) {
    return error;
  }
}

} // namespace spvrt::run
