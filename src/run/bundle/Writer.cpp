#include "run/bundle/Bundle.h"

#include "run/bundle/Layout.h"
#include "run/plan/Codec.h"
#include "support/Files.h"
#include "support/Format.h"

#include <set>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace spvrt::run {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr const char *kShaders = "shaders", *kDraft = ".draft";

bool isDraft(const fs::path &path) { return path.filename().string().starts_with(kDraft); }

/// Also a bundle that is damaged, or whose first manifest was never written.
bool holdsOnlyBundle(const fs::path &folder) {
  Result<std::string> manifest = readFile(folder / kManifest);
  if (manifest)
    return manifest->find("\"bundle_version\"") != std::string::npos;
  return std::all_of(fs::directory_iterator(folder), {}, [](const fs::path &path) {
    return isDraft(path) ||
           (path.filename() == kShaders && fs::is_directory(path) &&
            std::all_of(fs::directory_iterator(path), {},
                        [](const fs::path &file) { return file.stem() == digestOfFile(file); }));
  });
}

Error refusal(const fs::path &folder, ErrorKind kind, std::string_view cause) {
  return {kind, formatted("{}: error: {}", folder.string(), cause)};
}

} // namespace

std::string encodeForBundle(const plan::Workload &shader) {
  plan::Stored stored{shader.sources};
  if (shader.sources)
    return plan::encode(stored);
  stored.checks = shader.checks;
  for (const plan::Job &job : shader.jobs) {
    plan::Stored::Job &own = stored.jobs.emplace_back(
        plan::Stored::Job{.original = job.original, .expectCheck = job.expectCheck});
    for (const plan::Candidate &version : job.candidates)
      own.candidates.push_back({version.index, version.program, version.likeness});
    for (uint32_t index = 0; index < job.planCount; ++index)
      own.plans.push_back(job.plan(index));
    if (job.refusal) {
      own.refusalKind = toString(job.refusal->kind);
      own.refusal = job.refusal->reason;
    }
  }
  return plan::encode(stored);
}

/// Holds the lock on the folder. Shaders are written to a hidden folder within it.
struct BundleWriter::Draft {
  explicit Draft(const fs::path &folder) : lock(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)) {}
  Draft(const Draft &) = delete;
  Draft &operator=(const Draft &) = delete;
  ~Draft() {
    files.reset();
    close(lock);
  }

  int lock;
  std::optional<TemporaryFolder> files;
  Json manifest;
};

Result<BundleWriter> BundleWriter::create(const fs::path &folder, const Options &options) {
  BundleWriter writer;
  writer.folder = folder;
  try {
    if (!fs::exists(folder))
      fs::create_directories(folder);
    writer.draft = std::make_shared<Draft>(folder);
    if (flock(writer.draft->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      return refusal(folder, ErrorKind::Usage, "another run is writing this bundle");
    if (!fs::is_directory(folder) || !holdsOnlyBundle(folder))
      return refusal(folder, ErrorKind::Usage, "this is neither an empty folder nor a bundle");
    for (const fs::path &path : std::vector<fs::path>(fs::directory_iterator(folder), {}))
      if (std::error_code ignored; isDraft(path)) // What a power cut has left.
        fs::remove_all(path, ignored);
  } catch (const fs::filesystem_error &error) {
    return refusal(folder, ErrorKind::System, error.code().message());
  }
  Result<TemporaryFolder> files = TemporaryFolder::create(folder / kDraft);
  if (!files)
    return files.error();
  writer.draft->files.emplace(std::move(*files));
  Json &manifest = writer.draft->manifest;
  manifest = {{"bundle_version", kBundleVersion}, {"shaders", Json::array()}};
  forEachOption(
      [&]<typename T>(const OptionRow &row, const T &value) {
        if (std::string key = keyOf(row); !key.empty())
          codec::write<T>(manifest[key], value, nullptr);
      },
      options);
  return writer;
}

Result<> BundleWriter::add(const std::string &path, std::string_view encoded) {
  std::string digest = digestOf(encoded), name = digest + ".cbor";
  draft->manifest["shaders"].push_back(
      {{"path", path}, {"file", formatted("{}/{}", kShaders, name)}, {"digest", digest}});
  return writeFile(draft->files->path() / name, encoded);
}

Result<> BundleWriter::finish() {
  Json &manifest = draft->manifest;
  manifest["checksum"] = checksumOf(manifest);
  // Files are named by their contents, so those of two bundles can lie side by side, and replacing
  // the manifest is the one step that changes which bundle this is.
  try {
    fs::create_directories(folder / kShaders);
    std::set<fs::path> stale(fs::directory_iterator(folder / kShaders), {});
    for (const fs::path &file :
         std::vector<fs::path>(fs::directory_iterator(draft->files->path()), {})) {
      fs::rename(file, folder / kShaders / file.filename());
      stale.erase(folder / kShaders / file.filename());
    }
    SPVRT_TRY(writeFile(folder / kManifest,
                        manifest.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"));
    for (const fs::path &file : stale)
      fs::remove_all(file);
  } catch (const fs::filesystem_error &error) {
    return refusal(folder, ErrorKind::System, error.code().message());
  }
  draft->files.reset();
  return {};
}

} // namespace spvrt::run
