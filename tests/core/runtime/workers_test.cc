#include "core/runtime/workers.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <latch>
#include <stdexcept>
#include <thread>
#include <vector>

namespace robustnn::testing {
namespace {

TEST(Workers, RunEachIndexOnceEvenWhenLoopsNest) {
  Workers workers(4);
  std::vector<int> runs(10'000);
  workers.ForEachRange(runs.size(), 77, [&](size_t first, size_t end) {
    workers.ForEach(end - first, [&](size_t i) { ++runs[first + i]; });
  });
  EXPECT_THAT(runs, ::testing::Each(1));
}

TEST(Workers, IdleThreadsHelp) {
  Workers workers(2);
  std::latch both(2);
  std::vector<std::thread::id> threads(2);
  workers.ForEach(2, [&](size_t i) {
    threads[i] = std::this_thread::get_id();
    both.arrive_and_wait();
  });
  EXPECT_NE(threads[0], threads[1]);
}

TEST(Workers, ABusyPoolLeavesTheLoopToItsCaller) {
  Workers workers(2);
  const Workers::Seat own(workers);
  const Workers::Seat another(workers);
  const std::thread::id caller = std::this_thread::get_id();
  workers.ForEach(1000, [&](size_t /*index*/) { EXPECT_EQ(std::this_thread::get_id(), caller); });
}

TEST(Workers, AnExceptionReachesTheCaller) {
  Workers workers(3);
  const auto body = [](size_t index) {
    if (index == 50) throw std::length_error("too long");
  };
  EXPECT_THROW(workers.ForEach(100, body), std::length_error);
}

}  // namespace
}  // namespace robustnn::testing
