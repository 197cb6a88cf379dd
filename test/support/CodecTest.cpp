#include "support/Codec.h"

#include <gtest/gtest.h>

namespace spvrt {
namespace {

struct Part {
  uint32_t count = 1;
  float bias = 0;
};
SPVRT_FIELDS(Part, count, bias)

struct Whole {
  std::string name = "usual";
  Part part{.count = 2};
  std::vector<Part> parts{{.count = 3}};
  std::optional<Part> extra;
};
SPVRT_FIELDS(Whole, name, part, parts, extra)

TEST(Codec, AMessageKeepsValuesThatAreTheDefaultsOfSomethingElse) {
  Whole sent{.name = "", .part = {.bias = -0.0F}, .parts = {Part()}, .extra = Part()};
  Result<Whole> received = codec::decode<Whole>(codec::encode(sent));
  ASSERT_TRUE(received);
  EXPECT_EQ(codec::encode(*received, codec::Purpose::Storage),
            codec::encode(sent, codec::Purpose::Storage));
  EXPECT_TRUE(std::signbit(received->part.bias));
}

TEST(Codec, OnlyWhatIsStoredHoldsTheDefaults) {
  EXPECT_TRUE(codec::Json::from_cbor(codec::encode(Part())).empty());
  EXPECT_EQ(codec::Json::from_cbor(codec::encode(Part(), codec::Purpose::Storage)),
            (codec::Json{{"count", 1}, {"bias", 0}}));
}

} // namespace
} // namespace spvrt
