#include "core/index/block_order.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace robustnn::testing {
namespace {

TEST(BlockOrder, VisitsEveryBlockOnce) {
  for (size_t blocks = 1; blocks < 1500; ++blocks) {
    const BlockOrder order(blocks);
    std::vector<int> visits(blocks);
    for (size_t turn = 0; turn < blocks; ++turn) ++visits.at(order[turn]);
    ASSERT_EQ(std::ranges::count(visits, 1), blocks);
  }
}

}  // namespace
}  // namespace robustnn::testing
