#include "server/message_weight.h"

#include <cstdint>
#include <string>

#include "core/collection/limits.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "gtest/gtest.h"
#include "robustnn/v1/points.pb.h"
#include "server/handlers.h"
#include "server/memory_plan.h"

namespace robustnn::server {
namespace {

absl::StatusOr<size_t> Weigh(const std::string& bytes, size_t enough = SIZE_MAX) {
  // In small pieces, so that fields straddle them.
  google::protobuf::io::ArrayInputStream input(bytes.data(), static_cast<int>(bytes.size()), /*block_size=*/7);
  return WeighMessage(input, bytes.size(), *v1::UpsertRequest::descriptor(), enough);
}

// Encoded messages merge when they are joined.
std::string Repeated(const std::string& bytes, size_t times) {
  std::string joined;
  for (size_t i = 0; i < times; ++i) joined += bytes;
  return joined;
}

std::string OnePoint() {
  v1::UpsertRequest request;
  v1::Point& point = *request.add_points();
  point.set_id("1234567");
  point.mutable_vector()->mutable_values()->Resize(4, 1);
  (*point.mutable_payload())["n"].set_int_value(1);
  return request.SerializeAsString();
}

TEST(MessageWeightTest, IsAtLeastWhatProtobufSaysThatItUses) {
  using namespace std::string_literals;
  for (const std::string& part : {OnePoint(), "\x12\x00"s, "\x12\x02\x12\x00"s, "\x1a\x02\x1a\x00"s,
                                  "\x1a\x02\x0a\x00"s, "\x78\x00"s, "\x7a\x00"s}) {
    const std::string bytes = Repeated(part, 1025);
    v1::UpsertRequest parsed;
    ASSERT_TRUE(parsed.ParseFromString(bytes));
    EXPECT_GE(Weigh(bytes).value(), parsed.SpaceUsedLong()) << testing::PrintToString(part);
  }
}

TEST(MessageWeightTest, AFullBatchFitsALargeServer) {
  const std::string bytes = Repeated(OnePoint(), limits::kBatchPoints);
  EXPECT_LT(Weigh(bytes).value() + kWriteCopies * bytes.size(), PlanMemory(size_t{16} << 30).writes);
}

TEST(MessageWeightTest, StopsOnceItHasSeenEnough) {
  const std::string bytes = Repeated(OnePoint(), 1000) + "\xff";
  EXPECT_FALSE(Weigh(bytes).ok());
  EXPECT_GT(Weigh(bytes, 5000).value(), 5000);
}

TEST(MessageWeightTest, RefusesAMessageCutShortAnywhere) {
  const std::string bytes = OnePoint();
  for (size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_TRUE(absl::IsInvalidArgument(Weigh(bytes.substr(0, size)).status())) << size;
  }
}

}  // namespace
}  // namespace robustnn::server
