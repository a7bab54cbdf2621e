#include "server/caller_watch.h"

#include <chrono>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace robustnn::server {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;
using std::chrono::system_clock;

constexpr system_clock::time_point kNever = system_clock::time_point::max();

TEST(CallerWatchTest, SeesADeadlineThatHasAlreadyPassed) {
  CallerWatch caller(system_clock::now() - 1s, [] { return false; });
  EXPECT_TRUE(caller.GaveUp());
}

TEST(CallerWatchTest, SeesTheDeadlinePass) {
  const system_clock::time_point deadline = system_clock::now() + 5ms;
  CallerWatch caller(deadline, [] { return false; });
  while (!caller.GaveUp()) std::this_thread::yield();
  EXPECT_GE(system_clock::now(), deadline);
  EXPECT_TRUE(absl::IsDeadlineExceeded(caller.Reason()));
}

TEST(CallerWatchTest, RemembersAHangUp) {
  int polls = 0;
  CallerWatch caller(kNever, [&] { return ++polls == 1; });
  for (int i = 0; i < 3; ++i) {
    std::this_thread::sleep_for(2 * CallerWatch::kPollInterval);
    EXPECT_TRUE(caller.GaveUp());
  }
  EXPECT_TRUE(absl::IsCancelled(caller.Reason()));
}

TEST(CallerWatchTest, ManyThreadsAskTheTransportOnceAnInterval) {
  constexpr int kPolls = 20;
  const steady_clock::time_point start = steady_clock::now();
  int polls = 0;
  CallerWatch caller(kNever, [&] { return ++polls >= kPolls; });
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      while (!caller.GaveUp()) std::this_thread::yield();
    });
  }
  threads.clear();
  EXPECT_GE(steady_clock::now() - start, kPolls * CallerWatch::kPollInterval);
}

}  // namespace
}  // namespace robustnn::server
