#include "support/Mailbox.h"
#include "support/Process.h"

#include <gtest/gtest.h>

#include <csignal>

namespace spvrt {
namespace {

TEST(Mailbox, GivesTheLastMessageOnce) {
  Result<Mailbox> reader = Mailbox::create();
  ASSERT_TRUE(reader);
  Result<Mailbox> writer = Mailbox::open(reader->id());
  ASSERT_TRUE(writer);
  EXPECT_EQ(reader->take(), std::nullopt);
  for (const char *message : {"the first message", "second", "third"})
    writer->post(message);
  EXPECT_EQ(reader->take(), "third");
  EXPECT_EQ(reader->take(), std::nullopt);
}

TEST(Mailbox, OutlastsTheSender) {
  Result<Mailbox> reader = Mailbox::create();
  ASSERT_TRUE(reader);
  Result<Process> sender = Process::fork([id = reader->id()](const Channel &) {
    Mailbox::open(id)->post("about to die");
    return std::raise(SIGKILL);
  });
  ASSERT_TRUE(sender);
  EXPECT_EQ(sender->channel().receive(), std::nullopt);
  EXPECT_EQ(reader->take(), "about to die");
}

} // namespace
} // namespace spvrt
