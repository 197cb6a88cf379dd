#include "check/capture/Fossilize.h"

#include "spirv/binary/Module.h"
#include "support/Format.h"
#include "support/Text.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/LEB128.h"

#include <nlohmann/json.hpp>
#include <zlib.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstring>
#include <fstream>

namespace spvrt::capture {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kMagic{"\x81"
                                  "FOSSILIZEDB"};
/// The magic number, three zeros and the version.
constexpr uint64_t kFileHeaderSize = 16;
constexpr int kOldestVersion = 5, kNewestVersion = 6;

/// Of an entry, packed or not.
constexpr uint64_t kLargestModule = binary::kMaxModuleWords * sizeof(uint32_t);
constexpr uint64_t kLargestPipeline = 16 << 20;
constexpr int kDeepestJson = 64;
constexpr uint32_t kLargestSubgroup = 128;

/// The sType of VkPipelineShaderStageRequiredSubgroupSizeCreateInfo.
constexpr uint32_t kRequiredSubgroupSize = 1000225001;

constexpr uint64_t kModuleTag = 4;
/// The tags of pipelines, and the keys of their JSON.
const std::map<uint64_t, const char *> kPipelineKeys{
    {6, "graphicsPipelines"}, {7, "computePipelines"}, {9, "raytracingPipelines"}};

/// What precedes each payload.
struct Header {
  /// Hexadecimal: 8 that are not used, 16 of the tag and 16 of the hash.
  std::array<char, 40> digits;
  uint32_t storedSize;
  enum Packing : uint32_t { Raw = 1, Deflated = 2 } packing;
  /// Of the stored bytes, or 0.
  uint32_t checksum;
  uint32_t unpackedSize;

  static std::optional<Header> parse(std::string_view bytes) {
    Header header;
    if (bytes.size() < sizeof header)
      return std::nullopt;
    std::memcpy(&header, bytes.data(), sizeof header);
    auto isDigit = [](unsigned char c) { return std::isxdigit(c) != 0; };
    if ((header.packing != Raw && header.packing != Deflated) ||
        !std::ranges::all_of(header.digits, isDigit))
      return std::nullopt;
    return header;
  }
  uint64_t tag() const {
    uint64_t value = 0;
    std::from_chars(&digits[8], &digits[24], value, 16);
    return value;
  }
  std::string hash() const { return toLower({&digits[24], 16}); }
};

Error damaged(std::string why) { return {ErrorKind::InvalidInput, std::move(why)}; }

/// Fewer bytes at the end of the file.
std::string readAt(std::istream &archive, uint64_t offset, uint64_t size) {
  constexpr uint64_t kChunk = 1 << 20; // A wrong size costs no more memory than the file has.
  std::string bytes;
  archive.clear();
  archive.seekg(static_cast<std::streamoff>(offset));
  while (archive && bytes.size() < size) {
    size_t start = bytes.size();
    bytes.resize(start + std::min(kChunk, size - start));
    archive.read(&bytes[start], static_cast<std::streamsize>(bytes.size() - start));
    bytes.resize(start + archive.gcount());
  }
  return bytes;
}

std::optional<Header> headerAt(std::istream &archive, uint64_t offset) {
  return Header::parse(readAt(archive, offset, sizeof(Header)));
}

/// The offset of the first header from `start` on, or else `end`.
uint64_t findHeader(std::istream &archive, uint64_t start, uint64_t end) {
  constexpr uint64_t kWindow = 1 << 12;
  for (; start < end; start += kWindow) {
    std::string bytes = readAt(archive, start, kWindow + sizeof(Header) - 1);
    for (size_t at = 0; at < bytes.size(); ++at)
      if (Header::parse(std::string_view(bytes).substr(at)))
        return start + at;
  }
  return end;
}

Result<std::string> readPayload(std::istream &archive, uint64_t offset, uint64_t limit) {
  constexpr uint64_t kBestRatioOfDeflate = 1032;
  std::optional<Header> header = headerAt(archive, offset);
  if (!header)
    return damaged("its header cannot be read");
  if (std::max(header->storedSize, header->unpackedSize) > limit)
    return damaged(formatted("its size is over the limit of {} MiB", limit >> 20));
  std::string stored = readAt(archive, offset + sizeof(Header), header->storedSize);
  const auto *packed = reinterpret_cast<const Bytef *>(stored.data());
  if (stored.size() != header->storedSize)
    return damaged("it reaches beyond the end of the file");
  if (header->checksum != 0 && header->checksum != crc32(0, packed, stored.size()))
    return damaged("its checksum is wrong");
  if (header->packing == Header::Raw)
    return stored;
  uLongf size = std::min<uint64_t>(header->unpackedSize, stored.size() * kBestRatioOfDeflate);
  std::string payload(size, '\0');
  if (uncompress(reinterpret_cast<Bytef *>(payload.data()), &size, packed, stored.size()) != Z_OK ||
      size != header->unpackedSize)
    return damaged("it cannot be inflated to its stated size");
  return payload;
}

/// What comes before the first NUL. Throws Json::exception or an Error.
Json parseJson(std::string_view payload) {
  payload = payload.substr(0, payload.find('\0'));
  if (payload.size() > kLargestPipeline || jsonNestsDeeperThan(payload, kDeepestJson))
    throw damaged("its JSON is too large, or nests too deeply");
  return Json::parse(payload);
}

/// Throws Json::exception or an Error.
std::string decodeBase64(const Json &text) {
  std::vector<char> bytes;
  if (llvm::errorToBool(llvm::decodeBase64(text.get_ref<const std::string &>(), bytes)))
    throw damaged("its base 64 cannot be decoded");
  return {bytes.begin(), bytes.end()};
}

/// Throws Json::exception or an Error.
uint64_t numberIn(const Json &object, const char *key, uint64_t most = UINT32_MAX) {
  if (const Json &value = object.at(key); value.is_number_unsigned() && value <= most)
    return value;
  throw damaged(formatted("its '{}' is out of range", key));
}

/// Throws Json::exception or an Error.
std::string decodeModule(std::string_view payload) {
  Json json = parseJson(payload);
  const Json &modules = json.at("shaderModules");
  if (modules.size() != 1)
    throw damaged("it does not hold one module");
  const Json &module = modules.front();
  if (!module.contains("varintOffset"))
    return decodeBase64(module.at("code"));
  payload.remove_prefix(std::min(payload.find('\0'), payload.size() - 1) + 1);
  payload.remove_prefix(numberIn(module, "varintOffset", payload.size()));
  const auto *at = reinterpret_cast<const uint8_t *>(payload.data());
  const uint8_t *end = at + numberIn(module, "varintSize", payload.size());
  uint64_t size = numberIn(module, "codeSize", kLargestModule);
  Words words;
  for (unsigned length = 0; at != end && words.size() * sizeof(uint32_t) < size; at += length) {
    const char *fault = nullptr;
    uint64_t word = llvm::decodeULEB128(at, &length, end, &fault);
    if (fault || word > UINT32_MAX)
      throw damaged("one of its words cannot be decoded");
    words.push_back(word);
  }
  if (at != end || words.size() * sizeof(uint32_t) != size)
    throw damaged("it does not have its stated number of words");
  return std::string(asBytes(words));
}

/// Throws Json::exception or an Error.
Use useOf(const Json &stage) {
  Use use{stage.at("name")};
  if (auto info = stage.find("specializationInfo"); info != stage.end()) {
    std::string data = decodeBase64(info->at("data"));
    for (const Json &entry : info->at("mapEntries"))
      if (!use.addConstant(numberIn(entry, "constantID"), data, numberIn(entry, "offset"),
                           numberIn(entry, "size")))
        throw damaged("a specialization constant lies outside its data");
  }
  for (const Json &link : stage.value("pNext", Json::array()))
    if (link.at("sType") == kRequiredSubgroupSize)
      use.subgroupSize = numberIn(link, "requiredSubgroupSize", kLargestSubgroup);
  if ((use.subgroupSize & (use.subgroupSize - 1)) != 0)
    throw damaged("its size of subgroups is no power of two");
  return use;
}

template <typename Decode>
auto decodeEntry(std::istream &archive, uint64_t offset, uint64_t limit, Decode decode)
    -> Result<decltype(decode(""))> try {
  Result<std::string> payload = readPayload(archive, offset, limit);
  if (!payload)
    return payload.error();
  return decode(*payload);
} catch (const Json::exception &error) {
  return damaged(error.what());
} catch (const Error &error) {
  return error;
}

class Indexer {
public:
  explicit Indexer(std::istream &archive) : archive(archive) {}

  ArchiveIndex run() && {
    archive.clear();
    uint64_t size = archive.seekg(0, std::ios::end).tellg();
    for (uint64_t at = kFileHeaderSize; at < size;)
      at = readEntry(at, size);
    size_t absent = 0;
    for (auto &[hash, own] : uses)
      if (auto module = index.modules.find(hash); module != index.modules.end())
        module->second.uses = std::move(own);
      else
        absent += hash.find_first_not_of('0') != std::string::npos;
    if (absent != 0)
      index.warnings.push_back(
          formatted("its pipelines name {} that it does not hold", counted(absent, "module")));
    return std::move(index);
  }

private:
  /// Returns the offset of the next.
  uint64_t readEntry(uint64_t at, uint64_t size) {
    std::optional<Header> header = headerAt(archive, at);
    uint64_t payload = at + sizeof(Header), end = payload + (header ? header->storedSize : 0);
    if (header && (end == size || (end < size && headerAt(archive, end)))) {
      add(*header, at);
      return end;
    }
    // Either this entry's size is wrong, or the header of the next is.
    uint64_t next = findHeader(archive, at + 1, size);
    if (header && end <= next) {
      add(*header, at);
      return end;
    }
    // The program may have ended while it was recording.
    if (next == size && end > size)
      index.warnings.push_back(
          formatted("its last entry, at byte {}, is cut off and left out", at));
    else
      index.damage[at] = formatted("the {} from here are no entry", counted(next - at, "byte"));
    return next;
  }

  void add(const Header &header, uint64_t offset) {
    if (header.tag() == kModuleTag)
      index.modules.try_emplace(header.hash(), offset);
    auto key = kPipelineKeys.find(header.tag());
    if (key == kPipelineKeys.end())
      return;
    auto stages = decodeEntry(archive, offset, kLargestPipeline, [&](std::string_view payload) {
      std::vector<std::pair<std::string, Use>> all;
      Json json = parseJson(payload);
      for (const Json &pipeline : json.at(key->second))
        for (const Json &stage : pipeline.contains("stage")
                                     ? Json::array({pipeline.at("stage")})
                                     : pipeline.value("stages", Json::array()))
          all.emplace_back(toLower(stage.at("module").get<std::string>()), useOf(stage));
      return all;
    });
    if (!stages)
      index.damage[offset] =
          formatted("the pipeline {} is damaged: {}", header.hash(), stages.error().message);
    else
      for (auto &[module, use] : *stages)
        uses[module].insert(std::move(use));
  }

  std::istream &archive;
  ArchiveIndex index;
  /// A pipeline may come before its modules.
  std::map<std::string, std::set<Use>> uses;
};

} // namespace

bool hasArchiveMagic(std::string_view bytes) { return bytes.starts_with(kMagic); }

bool isArchive(const std::filesystem::path &path) {
  if (std::error_code ignored; path == "-" || !std::filesystem::is_regular_file(path, ignored))
    return false;
  std::ifstream file(path, std::ios::binary);
  return toLower(path.extension().string()) == ".foz" ||
         hasArchiveMagic(readAt(file, 0, kMagic.size()));
}

Result<ArchiveIndex> indexArchive(std::istream &archive) {
  std::string start = readAt(archive, 0, kFileHeaderSize);
  if (start.size() != kFileHeaderSize || !hasArchiveMagic(start))
    return damaged("it does not start as a Fossilize archive");
  if (int version = static_cast<uint8_t>(start.back());
      version < kOldestVersion || version > kNewestVersion)
    return Error{ErrorKind::Unsupported,
                 formatted("it is a Fossilize archive of version {}, and only {} and {} are read",
                           version, kOldestVersion, kNewestVersion)};
  return Indexer(archive).run();
}

Result<Words> readModule(std::istream &archive, uint64_t offset) {
  Result<std::string> bytes = decodeEntry(archive, offset, kLargestModule, decodeModule);
  Result<Words> words = bytes ? wordsFromBytes(*bytes) : bytes.error();
  if (!words)
    return damaged(
        formatted("the module at byte {} is damaged: {}", offset, words.error().message));
  return words;
}

} // namespace spvrt::capture
