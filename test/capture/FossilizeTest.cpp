#include "check/capture/Fossilize.h"

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

namespace spvrt::capture {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kStart("\x81"
                         "FOSSILIZEDB\0\0\0\6",
                         16);

std::string sample() {
  std::ostringstream bytes;
  bytes << std::ifstream(SPVRT_SOURCE_DIR "/test/capture/Inputs/pipelines.foz").rdbuf();
  return bytes.str();
}

/// `hash` and `tag` have one digit each.
std::string entry(char tag, char hash, const std::string &stored, uint32_t packing = 1,
                  uint32_t unpacked = 0) {
  std::string digits(40, '0');
  digits[23] = tag;
  digits[39] = hash;
  auto size = static_cast<uint32_t>(stored.size());
  return digits + std::string(asBytes(Words{size, packing, 0, packing == 1 ? size : unpacked})) +
         stored;
}

struct Reading {
  ArchiveIndex index;
  std::map<std::string, Words> modules;
  std::vector<std::string> errors;
};

Reading read(const std::string &bytes) {
  std::istringstream archive(bytes);
  Reading reading{*indexArchive(archive)};
  for (const auto &[hash, module] : reading.index.modules)
    if (Result<Words> words = readModule(archive, module.offset))
      reading.modules[hash] = *words;
    else
      reading.errors.push_back(words.error().message);
  for (const auto &[offset, damage] : reading.index.damage)
    reading.errors.push_back(damage);
  return reading;
}

TEST(Fossilize, NamesModulesAsTheLayerDoes) {
  Reading reading = read(sample());
  EXPECT_EQ(reading.modules.size(), 6U);
  EXPECT_THAT(reading.errors, ElementsAre());
  for (const auto &[hash, words] : reading.modules)
    EXPECT_EQ(nameOfModule(words), hash);
  EXPECT_THAT(reading.index.modules["c99de2cf368110af"].uses,
              ElementsAre(Use{"main", {{0, 16}, {1, 0x40200000}}}));
}

TEST(Fossilize, OneWrongByteCostsAtMostOneModuleAndChangesNone) {
  const std::string whole = sample();
  const Reading sound = read(whole);
  for (size_t at = kStart.size(); at < 3000; at += 3) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ 0xA5);
    Reading reading = read(bytes);
    ASSERT_GE(reading.modules.size(), reading.errors.empty() ? 6U : 5U) << at;
    for (const auto &[hash, words] : reading.modules)
      ASSERT_EQ(words, sound.modules.at(hash)) << at;
  }
}

TEST(Fossilize, LeavesOutALastEntryThatIsCutOff) {
  const std::string whole = sample();
  uint64_t last = read(whole).index.modules["663b76d847efd97c"].offset;
  for (uint64_t kept : {10, 100}) {
    Reading reading = read(whole.substr(0, last + kept));
    EXPECT_EQ(reading.modules.size(), 5U);
    EXPECT_THAT(reading.errors, ElementsAre());
    EXPECT_THAT(reading.index.warnings, ElementsAre(HasSubstr("is cut off")));
  }
}

TEST(Fossilize, ReadsBase64AndSubgroupSizesAndPipelinesThatComeFirst) {
  Reading reading = read(
      kStart +
      entry('9', '2', R"({"raytracingPipelines": {"2": {"stages": [{"module": "0000000000000001",
          "name": "trace", "pNext": [{"sType": 1000225001, "requiredSubgroupSize": 32}]}]}}})") +
      entry('4', '1', R"({"shaderModules": {"1": {"code": "AwIjBwAAAQA="}}})"));
  EXPECT_THAT(reading.modules["0000000000000001"], ElementsAre(0x07230203, 0x10000));
  EXPECT_THAT(reading.index.modules["0000000000000001"].uses, ElementsAre(Use{"trace", {}, 32}));
}

TEST(Fossilize, RefusesWhatIsOutOfRange) {
  auto errorsOf = [](const std::string &one) { return read(kStart + one).errors; };
  EXPECT_THAT(errorsOf(entry('4', '1', "x", 2, UINT32_MAX)),
              ElementsAre(HasSubstr("over the limit of 256 MiB")));
  EXPECT_THAT(errorsOf(entry('7', '1', "x", 2, 17 << 20)),
              ElementsAre(HasSubstr("over the limit of 16 MiB")));
  EXPECT_THAT(errorsOf(entry('7', '1', std::string(100000, '['))),
              ElementsAre(HasSubstr("nests too deeply")));
  EXPECT_THAT(errorsOf(entry('4', '1', R"({"shaderModules": {"1": {"varintOffset": 0,
      "varintSize": 9, "codeSize": 4}}})")),
              ElementsAre(HasSubstr("'varintSize' is out of range")));
  EXPECT_THAT(errorsOf(entry('7', '1', R"({"computePipelines": {"1": {"stage": {"module": "1",
      "name": "main", "specializationInfo": {"data": "AAAAAA==",
      "mapEntries": [{"constantID": 0, "offset": 2, "size": 4}]}}}}})")),
              ElementsAre(HasSubstr("lies outside its data")));
}

TEST(Fossilize, ReadsVersionsFiveAndSix) {
  for (char version : {4, 5, 6, 7}) {
    std::istringstream archive(kStart.substr(0, 15) + version);
    EXPECT_EQ(static_cast<bool>(indexArchive(archive)), version == 5 || version == 6);
  }
}

} // namespace
} // namespace spvrt::capture
