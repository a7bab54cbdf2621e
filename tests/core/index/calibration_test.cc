#include "core/index/calibration.h"

#include <gtest/gtest.h>

namespace robustnn::testing {
namespace {

MeasuredPlan Walk(uint32_t width, double assured, double seconds) {
  return {.plan = {.effort = Effort{.walk_width = width}, .scan = false},
          .assured_recall = assured,
          .seconds = seconds,
          .scanned = 0};
}

Calibration For(uint32_t limit, std::vector<MeasuredPlan> plans) {
  return {.limit = limit, .plans = std::move(plans), .scan_seconds = 100, .shared_scan_seconds = 5};
}

// 0 stands for the scan.
uint32_t ChosenWidth(const Demand& demand, std::span<const Calibration> tuned = {}) {
  const std::vector measured = {For(1, {Walk(8, 0.96, 1)}),
                                For(10, {Walk(40, 0.99, 30), Walk(10, 0.9, 8), Walk(20, 0.96, 10)})};
  return ChoosePlan(measured, tuned, demand).plan.effort.value_or(Effort{.walk_width = 0}).walk_width;
}

TEST(ChoosePlan, TakesTheCheapestThatAssuresTheRecall) {
  EXPECT_EQ(ChosenWidth({.limit = 10, .recall = 0.5}), 10);
  EXPECT_EQ(ChosenWidth({.limit = 10}), 20);
  EXPECT_EQ(ChosenWidth({.limit = 10, .recall = 0.98}), 40);
  EXPECT_EQ(ChosenWidth({.limit = 10, .recall = 1}), 0);
}

TEST(ChoosePlan, ScansForADistanceThatWasNotMeasured) {
  EXPECT_EQ(ChosenWidth({.distance = {.ignore = 5}, .limit = 10}), 0);
}

TEST(ChoosePlan, ScansWhenFewRowsAreAllowed) {
  const std::vector measured = {For(1, {Walk(8, 0.96, 1)})};
  EXPECT_TRUE(ChoosePlan(measured, {}, {.limit = 1}, 0.2).plan.effort.has_value());
  EXPECT_FALSE(ChoosePlan(measured, {}, {.limit = 1}, 0.02).plan.effort.has_value());
}

TEST(ChoosePlan, PassesOverATuningUnderAFilterOrOnceItHasDrifted) {
  std::vector tuned = {For(10, {Walk(3, 0.96, 1)})};
  EXPECT_EQ(ChosenWidth({.limit = 10}, tuned), 3);
  EXPECT_EQ(ChosenWidth({.limit = 10, .excludes = true}, tuned), 20);
  tuned[0].drifted = true;
  EXPECT_EQ(ChosenWidth({.limit = 10}, tuned), 20);
}

TEST(ChoosePlan, ScansWhenABatchMakesThatCheaper) {
  EXPECT_EQ(ChosenWidth({.limit = 10, .batch = 4}), 20);
  EXPECT_EQ(ChosenWidth({.limit = 10, .batch = 1000}), 0);
}

TEST(ChoosePlan, WidensThePlanOfASmallerLimitUntilTheScanIsCheaper) {
  EXPECT_EQ(ChosenWidth({.limit = 5}), 12);
  EXPECT_EQ(ChosenWidth({.limit = 30}), 60);
  EXPECT_EQ(ChosenWidth({.limit = 10'000}), 0);
}

TEST(ChoosePlan, ATuningServesOnlyItsOwnLimit) {
  const std::vector tuned = {For(10, {Walk(11, 0.96, 2)})};
  EXPECT_EQ(ChosenWidth({.limit = 10}, tuned), 11);
  EXPECT_EQ(ChosenWidth({.limit = 1}, tuned), 8);
}

}  // namespace
}  // namespace robustnn::testing
