#include "client/cli/standardize.h"

#include <cmath>

#include "gtest/gtest.h"

namespace robustnn::cli {
namespace {

TEST(RobustSpreadTest, IgnoresSpikesAndHoles) {
  EXPECT_EQ(RobustSpread({0, 10, 20, 30, 40}), 10);
  EXPECT_EQ(RobustSpread({0, 10, 20, 30, 1e30, NAN, INFINITY, -INFINITY}), 10);
}

TEST(RobustSpreadTest, AMostlyConstantColumnHasTheSizeOfItsUsualDeparture) {
  EXPECT_EQ(RobustSpread({5, 5, 5, 5, 5, 5, 8, 8, 1e30}), 3);
}

TEST(RobustSpreadTest, IsZeroIfNothingVaries) {
  EXPECT_EQ(RobustSpread({5, 5, NAN}), 0);
  EXPECT_EQ(RobustSpread({NAN}), 0);
}

}  // namespace
}  // namespace robustnn::cli
