#include "check/corpus/Emit.h"

#include "check/corpus/Discover.h"
#include "support/Files.h"
#include "support/Format.h"

namespace spvrt::corpus {

namespace fs = std::filesystem;

fs::path emittedFile(const Entry &entry, const fs::path &folder) {
  return folder.empty() ? folder : folder / entry.nameOfModule();
}

Result<> addEmitted(const Entries &entries, const fs::path &folder, Outputs &outputs) {
  if (folder.empty())
    return {};
  if (std::error_code ignored; fs::exists(folder / kCaptureManifest, ignored))
    return Error{ErrorKind::Usage,
                 folder.string() + ": error: it holds a capture; give --emit-spirv another folder"};
  std::map<std::string, size_t> owners;
  for (size_t index = 0; index < entries.size(); ++index) {
    Entry entry = entries[index];
    auto [owner, isNew] = owners.try_emplace(entry.nameOfModule(), index);
    if (isNew)
      SPVRT_TRY(outputs.add(emittedFile(entry, folder), "--emit-spirv"));
    else if (Entry other = entries[owner->second];
             other.path != entry.path && other.digest() != entry.digest())
      return Error{ErrorKind::Usage,
                   formatted("{}: error: --emit-spirv would write both {} and {} to it",
                             emittedFile(entry, folder).string(), other.label(), entry.label())};
  }
  return {};
}

Result<> clearEmitted(const Entries &entries, const fs::path &folder) {
  for (size_t index = 0; index < entries.size() && !folder.empty(); ++index) {
    fs::path file = emittedFile(entries[index], folder);
    SPVRT_TRY(createFolder(file.parent_path()));
    if (std::error_code code; !fs::remove(file, code) && code)
      return Error{ErrorKind::System, file.string() + ": error: cannot write: " + code.message()};
  }
  return {};
}

} // namespace spvrt::corpus
