#include "server/admission_gate.h"

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace robustnn::server {
namespace {

using namespace std::chrono_literals;

void AwaitWaiting(const AdmissionGate& gate, size_t count) {
  while (gate.load().waiting != count) std::this_thread::sleep_for(100us);
}

TEST(AdmissionGateTest, RefusesAtOnceWithoutAQueue) {
  AdmissionGate gate({.running = 2, .waiting = 0});
  auto first = gate.Enter(0, {});
  const auto second = gate.Enter(0, {});
  ASSERT_TRUE(first.ok() && second.ok());
  EXPECT_TRUE(absl::IsResourceExhausted(gate.Enter(0, {}).status()));
  first->reset();
  EXPECT_TRUE(gate.Enter(0, {}).ok());
}

TEST(AdmissionGateTest, AdmitsWaitersInOrderOfArrival) {
  AdmissionGate gate({.running = 1, .waiting = 5});
  auto holder = gate.Enter(0, {});
  std::vector<size_t> order;
  std::vector<std::jthread> callers;
  for (size_t i = 0; i < 5; ++i) {
    callers.emplace_back([&, i] {
      if (const auto pass = gate.Enter(0, {}); pass.ok()) order.push_back(i);
    });
    AwaitWaiting(gate, i + 1);
  }
  EXPECT_TRUE(absl::IsResourceExhausted(gate.Enter(0, {}).status()));
  holder->reset();
  callers.clear();
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2, 3, 4));
}

TEST(AdmissionGateTest, BoundsTheBytesThatWait) {
  AdmissionGate gate({.running = 1, .waiting = 5, .waiting_bytes = 100});
  // The second round has room only if the first gave its bytes back.
  for (int round = 0; round < 2; ++round) {
    auto holder = gate.Enter(1000, {});
    ASSERT_TRUE(holder.ok());
    const std::jthread caller([&] { EXPECT_TRUE(gate.Enter(60, {}).ok()); });
    AwaitWaiting(gate, 1);
    EXPECT_TRUE(absl::IsResourceExhausted(gate.Enter(41, {}).status()));
    holder->reset();
  }
}

TEST(AdmissionGateTest, ACancelledWaiterLeaves) {
  AdmissionGate gate({.running = 1, .waiting = 1});
  const auto holder = gate.Enter(0, {});
  EXPECT_TRUE(absl::IsCancelled(gate.Enter(0, Cancellation([] { return true; })).status()));
  EXPECT_EQ(gate.load().waiting, 0);
  EXPECT_EQ(gate.load().running, 1);
}

TEST(AdmissionGateTest, APlaceHandedToAWaiterAsItCancelsIsNotLost) {
  AdmissionGate gate({.running = 1, .waiting = 1});
  auto holder = gate.Enter(0, {});
  const Cancellation cancellation([&] {
    holder->reset();
    return true;
  });
  EXPECT_TRUE(gate.Enter(0, cancellation).ok());
  EXPECT_EQ(gate.load().running, 0);
}

TEST(AdmissionGateTest, DrainRefusesNewcomersAndServesWaiters) {
  AdmissionGate gate({.running = 1, .waiting = 2});
  auto holder = gate.Enter(0, {});
  const std::jthread caller([&] { EXPECT_TRUE(gate.Enter(0, {}).ok()); });
  AwaitWaiting(gate, 1);
  EXPECT_FALSE(gate.Drain(1ms));
  EXPECT_TRUE(absl::IsUnavailable(gate.Enter(0, {}).status()));
  holder->reset();
  EXPECT_TRUE(gate.Drain(60s));
}

TEST(AdmissionGateTest, NeverRunsMoreThanItsLimit) {
  AdmissionGate gate({.running = 3, .waiting = 8});
  std::atomic<int> inside = 0;
  const auto call_repeatedly = [&] {
    for (int i = 0; i < 200; ++i) {
      const auto pass = gate.Enter(1, {});
      ASSERT_TRUE(pass.ok());
      EXPECT_LE(++inside, 3);
      std::this_thread::sleep_for(1us);
      --inside;
    }
  };
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) caller = std::jthread(call_repeatedly);
  callers.clear();
  EXPECT_EQ(gate.load().running, 0);
}

}  // namespace
}  // namespace robustnn::server
