// Mutated Fossilize archives. Every module that is found is read, and given its constants.

#include "Fuzz.h"

#include "check/capture/Fossilize.h"

#include <sstream>

using namespace spvrt;

/// Mostly changes one payload and mends its header, so that the change gets past the checksum.
SPVRT_FUZZ_MUTATOR {
  constexpr size_t kFileHeader = 16, kDigits = 40, kHeader = 56;
  fuzz::Random random(seed);
  std::string archive(fuzz::asText(data, size));
  std::vector<std::pair<size_t, uint32_t>> entries;
  for (size_t at = kFileHeader; at + kHeader <= size; at += kHeader + entries.back().second)
    std::memcpy(&entries.emplace_back(at, 0).second, data + at + kDigits, sizeof(uint32_t));
  if (entries.empty() || random.oneIn(5))
    return LLVMFuzzerMutate(data, size, maxSize);
  auto [at, stored] = random.pick(entries);
  std::string payload = archive.substr(at + kHeader, stored);
  size_t before = payload.size();
  payload.resize(std::min(before + 32, maxSize));
  auto after = static_cast<uint32_t>(
      LLVMFuzzerMutate(reinterpret_cast<uint8_t *>(payload.data()), before, payload.size()));
  archive.replace(at + kHeader, before, payload, 0, after);
  archive.replace(at + kDigits, 4, asBytes({&after, 1}));
  archive.replace(at + kDigits + 8, 4, 4, '\0');
  return fuzz::store(archive, data, maxSize);
}

SPVRT_FUZZ_TARGET {
  std::istringstream archive{std::string(fuzz::asText(data, size))};
  Result<capture::ArchiveIndex> index = capture::indexArchive(archive);
  if (!index)
    return 0;
  for (const auto &[hash, module] : index->modules)
    if (Result<Words> words = capture::readModule(archive, module.offset))
      for (const capture::Use &use : module.uses)
        (void)capture::settingsOf(use, *words).name();
  return 0;
}
