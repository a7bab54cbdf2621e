#include "core/storage/change_encoding.h"

#include <gtest/gtest.h>

#include "tests/storage/contents.h"

namespace robustnn {
namespace {

TEST(ChangeEncoding, KeepsEveryKindOfChangeAndRefusesALostOrAddedByte) {
  RandomChanges changes(3);
  StoreModel written;
  StoreModel read;
  for (size_t i = 0; i < 500; ++i) {
    const Change change = changes.Next(written);
    const std::string bytes = EncodeChange(change);
    EXPECT_EQ(read.Apply(DecodeChange(bytes, {}).value()), written.Apply(change));
    EXPECT_TRUE(absl::IsDataLoss(DecodeChange(bytes.substr(0, bytes.size() - 1), {}).status()));
    EXPECT_TRUE(absl::IsDataLoss(DecodeChange(bytes + "x", {}).status()));
  }
  EXPECT_EQ(read, written);
  EXPECT_TRUE(absl::IsDataLoss(DecodeChange("?12345678", {}).status()));
}

}  // namespace
}  // namespace robustnn
