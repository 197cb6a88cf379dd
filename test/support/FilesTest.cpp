#include "support/Files.h"
#include "spvrt/Core.h"

#include <gtest/gtest.h>

#include <unistd.h>

namespace spvrt {
namespace {

namespace fs = std::filesystem;

class Files : public testing::Test {
protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  fs::path folder = fs::path(testing::TempDir()) / ("spvrt-files-" + std::to_string(getpid()));
};

TEST_F(Files, ReplacesAFileThroughItsLinkAndLeavesNothingElse) {
  ASSERT_TRUE(writeFile(folder / "a", "a longer first text"));
  fs::create_symlink("a", folder / "link");
  ASSERT_TRUE(writeFile(folder / "link", std::string("x\0y", 3)));
  EXPECT_EQ(*readFile(folder / "a"), std::string("x\0y", 3));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

TEST_F(Files, NamesThePathAndTheCause) {
  EXPECT_EQ(readFile(folder).error().message,
            folder.string() + ": error: cannot read: Is a directory");
  EXPECT_EQ(writeFile(folder / "none" / "a", "x").error().kind, ErrorKind::System);
  EXPECT_EQ(writeFile("/dev/full", "x").error().message,
            "/dev/full: error: cannot write: No space left on device");
}

TEST_F(Files, LeavesAReadOnlyFileAlone) {
  ASSERT_TRUE(writeFile(folder / "a", "first"));
  fs::permissions(folder, fs::perms::all);
  fs::permissions(folder / "a", fs::perms::owner_read | fs::perms::others_read);
  auto overwrite = [&] {
    constexpr uid_t nobody = 65534; // Root may write anything.
    if (geteuid() == 0 && setuid(nobody) != 0)
      _exit(2);
    Result<> written = writeFile(folder / "a", "second");
    std::cerr << (written ? "" : written.error().message);
    _exit(0);
  };
  EXPECT_EXIT(overwrite(), testing::ExitedWithCode(0), "cannot write: Permission denied");
  EXPECT_EQ(*readFile(folder / "a"), "first");
}

TEST(WordsFromBytes, ReadsEitherByteOrder) {
  Words expected{0x07230203, 0x11223344};
  EXPECT_EQ(*wordsFromBytes("\x03\x02\x23\x07\x44\x33\x22\x11"), expected);
  EXPECT_EQ(*wordsFromBytes("\x07\x23\x02\x03\x11\x22\x33\x44"), expected);
  EXPECT_FALSE(wordsFromBytes("\x03\x02\x23\x07\x44"));
  EXPECT_FALSE(wordsFromBytes("#version"));
}

} // namespace
} // namespace spvrt
