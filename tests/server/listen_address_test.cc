#include "server/listen_address.h"

#include <string>

#include "gtest/gtest.h"

namespace robustnn::server {
namespace {

std::string Resolved(const std::string& text) {
  const auto address = ResolveListenAddress(text);
  return address.ok() ? address->ToString() : address.status().ToString();
}

TEST(ListenAddressTest, APortAloneMeansLoopback) {
  EXPECT_EQ(Resolved("9464"), "127.0.0.1:9464");
  EXPECT_EQ(Resolved(":0"), "127.0.0.1:0");
}

TEST(ListenAddressTest, KeepsNumericAddresses) {
  EXPECT_EQ(Resolved("0.0.0.0:65535"), "0.0.0.0:65535");
  EXPECT_EQ(Resolved("[::1]:80"), "[::1]:80");
}

TEST(ListenAddressTest, ANameBecomesOneAddress) { EXPECT_EQ(Resolved("localhost:80"), "127.0.0.1:80"); }

TEST(ListenAddressTest, KnowsLoopbackInAnySpelling) {
  for (const char* text : {"0", "localhost:0", "127.9.9.9:0", "[::1]:0", "[0:0::1]:0", "[::ffff:127.0.0.1]:0"}) {
    EXPECT_TRUE(ResolveListenAddress(text)->IsLoopback()) << text;
  }
  for (const char* text : {"0.0.0.0:0", "0:0", "[::]:0", "192.0.2.127:0", "[::11]:0", "[::ffff:0.0.0.0]:0"}) {
    EXPECT_FALSE(ResolveListenAddress(text)->IsLoopback()) << text;
  }
}

TEST(ListenAddressTest, RefusesWhatHasNoValidPort) {
  for (const char* text : {"", "localhost", "localhost:", "127.0.0.1:65536", "127.0.0.1:-1", "::1", "[::1]", "a:b"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(ResolveListenAddress(text).status())) << text;
  }
}

}  // namespace
}  // namespace robustnn::server
