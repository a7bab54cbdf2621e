#include "server/memory_plan.h"

#include "gtest/gtest.h"
#include "server/handlers.h"

namespace robustnn::server {
namespace {

TEST(MemoryPlanTest, EveryAllowanceLeavesRoomForCollectionsAndTheLargestMessage) {
  size_t previous_engine = 0;
  for (size_t allowance = kSmallestAllowance; allowance < size_t{1} << 42; allowance += allowance / 7) {
    SCOPED_TRACE(allowance);
    const MemoryPlan plan = PlanMemory(allowance);
    // The engine has the remainder, so shares that came to too much would wrap it round.
    EXPECT_LT(plan.engine, allowance);
    EXPECT_GT(plan.engine, std::max(previous_engine, allowance / 5));
    EXPECT_GT(plan.writes, kWriteCopies * plan.message);
    EXPECT_GE(plan.queued, plan.message);
    EXPECT_GT(plan.transport, 2 * plan.queued + plan.message);
    previous_engine = plan.engine;
  }
}

TEST(MemoryPlanTest, ShardsLeaveRoomForCollections) {
  for (size_t allowance = kSmallestAllowance; allowance < size_t{1} << 42; allowance += allowance / 7) {
    const MemoryPlan plan = PlanMemory(allowance, /*shards=*/2);
    EXPECT_LT(plan.engine, PlanMemory(allowance).engine) << allowance;
    EXPECT_GT(plan.engine, allowance / 12) << allowance;
  }
}

}  // namespace
}  // namespace robustnn::server
