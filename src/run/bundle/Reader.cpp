#include "run/bundle/Bundle.h"

#include "run/bundle/Layout.h"
#include "run/plan/Check.h"
#include "run/plan/Codec.h"
#include "run/search/Jobs.h"
#include "spirv/binary/Module.h"
#include "support/Files.h"
#include "support/Format.h"

namespace spvrt::run {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr uint64_t kMostShaderBytes = uint64_t{4} << 30;
constexpr int kDeepestManifest = 32;

/// Carries an error out of the nested helpers below, to the function that was called.
template <typename T>
T orThrow(Result<T> &&result) {
  if (!result)
    throw Error(result.error());
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

/// Reads the files of one shader, and trusts none of them.
struct JobReader {
  fs::path folder;
  uint64_t bytesRead = 0;
  /// Of the files that were read.
  std::string digests;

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
    digests += digestOf(bytes);
    return bytes;
  }

  plan::Module loadModule(const Json &json) {
    std::string name = json.at("file");
    Words words = orReject(folder / name, wordsFromBytes(read(name)));
    orReject(folder / name, binary::Module::parse(words));
    return {std::move(words), json.at("entry_point")};
  }

  /// Gives a job whose programs are there its plans, each with the file that it came from.
  void addPlans(plan::Job &job, std::vector<std::pair<std::string, plan::Plan>> given) const {
    auto plans = std::make_shared<std::vector<plan::Plan>>();
    for (auto &[name, plan] : given) {
      orReject(folder / name, plan::check(plan));
      if (!job.refusal || job.expectCheck != plan::kNone) {
        orReject(folder / name, plan::check(plan, job.original));
        for (const plan::Candidate &version : job.candidates)
          if (!version.refusal)
            orReject(folder / name, plan::check(plan, version.program));
      }
      plans->push_back(std::move(plan));
    }
    job.planCount = static_cast<uint32_t>(plans->size());
    job.plan = [plans](uint32_t index) { return (*plans)[index]; };
  }

  std::string nameOfCheck(const std::vector<std::string> &checks, uint32_t index) const {
    if (index >= checks.size())
      reject(folder / kManifest, "a verdict belongs to no check");
    return fs::path(checks[index]).filename();
  }

  plan::Program loadProgram(const Json::array_t &modules) {
    plan::Program program;
    for (const Json &module : modules)
      program.push_back(module.is_null() ? plan::Module{} : loadModule(module));
    return program;
  }

  /// Launches and instrumented copies are made only from valid modules, which only their digest can
  /// vouch for here.
  template <typename T>
  T loadVouched(const Json &json, const std::string &name) {
    std::string bytes = read(name);
    if (json.at("digest") != digestOf(bytes))
      reject(folder / name, "the file is damaged: its digest is not that in bundle.json");
    return orReject(folder / name, plan::decode<T>(bytes));
  }

  plan::Workload load(const Json &json) {
    if (json.contains("jobs")) { // Version 1, and the scripts of version 2.
      plan::Workload shader{.checks = json.at("checks")};
      for (const Json &job : list(json, "jobs"))
        shader.jobs.push_back(loadJob(job, shader.checks));
      return shader;
    }
    bool isOfVersion2 = json.contains("sources");
    std::string name = json.at(isOfVersion2 ? "sources" : "file");
    plan::Stored stored = isOfVersion2 ? plan::Stored{loadVouched<plan::Sources>(json, name)}
                                       : loadVouched<plan::Stored>(json, name);
    if (stored.sources)
      return orReject(folder / name, search::makeWorkload(std::move(*stored.sources)));
    plan::Workload shader{.checks = stored.checks};
    for (plan::Stored::Job &own : stored.jobs) {
      plan::Job &job = shader.jobs.emplace_back(plan::Job{
          .original = std::move(own.original), .requiredPlans = 1, .expectCheck = own.expectCheck});
      if (std::optional<Kind> kind = parseKind(own.refusalKind); kind && *kind != Kind::None)
        job.refusal = Verdict::skipped(*kind, own.refusal);
      if (job.expectCheck != plan::kNone)
        nameOfCheck(shader.checks, job.expectCheck);
      for (plan::Stored::Candidate &version : own.candidates)
        job.candidates.push_back({version.check, nameOfCheck(shader.checks, version.check),
                                  std::move(version.program), std::nullopt, version.likeness});
      std::vector<std::pair<std::string, plan::Plan>> plans;
      plans.reserve(own.plans.size());
      for (plan::Plan &plan : own.plans)
        plans.emplace_back(name, std::move(plan));
      addPlans(job, std::move(plans));
    }
    return shader;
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
    if (!json.at("expect_check").is_null())
      nameOfCheck(checks, job.expectCheck = word(json, "expect_check"));
    for (const Json &version : list(json, "candidates")) {
      uint32_t index = word(version, "check");
      job.candidates.push_back({index, nameOfCheck(checks, index),
                                loadProgram(list(version, "modules")),
                                loadRefusal(version.at("refusal"))});
    }
    std::vector<std::pair<std::string, plan::Plan>> plans;
    for (std::string name : list(json, "plans"))
      plans.emplace_back(name, orReject(folder / name, plan::decode<plan::Plan>(read(name))));
    addPlans(job, std::move(plans));
    return job;
  }
};

} // namespace

struct BundleReader::Manifest {
  Json json;
};

Result<BundleReader> BundleReader::open(const fs::path &folder) {
  BundleReader reader;
  reader.folder = folder;
  reader.manifest = std::make_shared<Manifest>();
  try {
    JobReader files{folder};
    std::string text = files.read(kManifest);
    if (jsonNestsDeeperThan(text, kDeepestManifest))
      JobReader::reject(folder / kManifest, "the data nests too deeply");
    const Json &json = reader.manifest->json = Json::parse(text);
    uint32_t version = files.word(json, "bundle_version");
    if (version < 1 || version > kBundleVersion)
      JobReader::reject(
          folder / kManifest,
          formatted("this runner reads bundles up to version {}, not {}", kBundleVersion, version));
    if ((version >= 3 || json.contains("checksum")) && json.at("checksum") != checksumOf(json))
      JobReader::reject(folder / kManifest, "the file is damaged: its checksum is wrong");
    if (!json.at("shaders").is_array())
      JobReader::reject(folder / kManifest, "'shaders' is not a list");
    // An option that the bundle's release lacked keeps its default.
    forEachOption(
        [&](const OptionRow &row, auto &value) {
          std::string key = keyOf(row);
          if (key.empty() || !json.contains(key))
            return;
          codec::read(json[key], key.c_str(), value);
          if (const char *range =
                  json[key].is_number() ? findRangeFault(row.syntax, json[key]) : nullptr)
            throw std::range_error(formatted("'{}' is not {}", key, range));
        },
        reader.options);
  } catch (const std::range_error &error) {
    return Error{ErrorKind::Usage, (folder / kManifest).string() + ": error: " + error.what()};
  } catch (const Json::exception &error) {
    return Error{ErrorKind::Usage, (folder / kManifest).string() + ": error: " + error.what()};
  } catch (const Error &error) {
    return error;
  }
  return reader;
}

std::string BundleReader::optionsDigest() const {
  Json rest = manifest->json;
  rest.erase("shaders");
  return checksumOf(std::move(rest));
}

size_t BundleReader::size() const { return manifest->json["shaders"].size(); }

Result<plan::Workload> BundleReader::read(size_t index) const {
  try {
    const Json &json = manifest->json.at("shaders").at(index);
    JobReader files{folder};
    plan::Workload shader = files.load(json);
    shader.path = json.at("path");
    digest = digestOf(json.dump() + files.digests);
    return shader;
  } catch (const Json::exception &error) {
    return Error{ErrorKind::Usage, (folder / kManifest).string() + ": error: " + error.what()};
  } catch (const Error &error) {
    return error;
  }
}

} // namespace spvrt::run
