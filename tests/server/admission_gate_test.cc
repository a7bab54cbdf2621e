#include "server/admission_gate.h"

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace robustnn::server {
namespace {

using namespace std::chrono_literals;

std::optional<Pass> Hold(AdmissionGate& gate, const Demand& demand = {}) { return gate.Enter(demand, {}).value(); }

void AwaitWaiting(const AdmissionGate& gate, size_t count) {
  while (gate.load().waiting != count) std::this_thread::sleep_for(100us);
}

TEST(AdmissionGateTest, RefusesAtOnceWithoutAQueue) {
  AdmissionGate gate({.running = 2, .waiting = 0});
  auto first = Hold(gate);
  const auto second = gate.Enter({}, {});
  ASSERT_TRUE(second.ok());
  EXPECT_TRUE(absl::IsResourceExhausted(gate.Enter({}, {}).status()));
  first.reset();
  EXPECT_TRUE(gate.Enter({}, {}).ok());
}

TEST(AdmissionGateTest, AdmitsWaitersInOrderOfArrival) {
  AdmissionGate gate({.running = 1, .waiting = 5});
  auto holder = Hold(gate);
  std::vector<size_t> order;
  std::vector<std::jthread> callers;
  for (size_t i = 0; i < 5; ++i) {
    callers.emplace_back([&, i] {
      if (const auto pass = gate.Enter({}, {}); pass.ok()) order.push_back(i);
    });
    AwaitWaiting(gate, i + 1);
  }
  EXPECT_TRUE(absl::IsResourceExhausted(gate.Enter({}, {}).status()));
  holder.reset();
  callers.clear();
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2, 3, 4));
}

TEST(AdmissionGateTest, BoundsTheBytesThatWait) {
  AdmissionGate gate({.running = 1, .waiting = 5, .waiting_bytes = 100});
  // The second round has room only if the first gave its bytes back.
  for (int round = 0; round < 2; ++round) {
    auto holder = Hold(gate, {.request_bytes = 1000});
    const std::jthread caller([&] { EXPECT_TRUE(gate.Enter({.request_bytes = 60}, {}).ok()); });
    AwaitWaiting(gate, 1);
    EXPECT_TRUE(absl::IsResourceExhausted(gate.Enter({.request_bytes = 41}, {}).status()));
    holder.reset();
  }
}

TEST(AdmissionGateTest, ACallWaitsForMemoryAndIsNotOvertaken) {
  AdmissionGate gate({.running = 5, .waiting = 5, .working_bytes = 100});
  EXPECT_TRUE(absl::IsResourceExhausted(gate.Enter({.working_bytes = 101}, {}).status()));
  const auto holder = Hold(gate, {.working_bytes = 60});
  std::atomic<bool> gave_up = false;
  const std::jthread large([&] {
    const Cancellation cancellation([&] { return gave_up.load(); });
    EXPECT_TRUE(absl::IsCancelled(gate.Enter({.working_bytes = 41}, cancellation).status()));
  });
  AwaitWaiting(gate, 1);
  const std::jthread small([&] { EXPECT_TRUE(gate.Enter({.working_bytes = 40}, {}).ok()); });
  AwaitWaiting(gate, 2);
  gave_up = true;
}

TEST(AdmissionGateTest, MemoryTakenLaterIsBoundedAndGivenBack) {
  AdmissionGate gate({.running = 2, .working_bytes = 10'000'000});
  auto first = Hold(gate, {.working_bytes = 1'000'000});
  auto second = Hold(gate);
  EXPECT_TRUE(first->Take(5'000'000).ok());
  EXPECT_THAT(first->Take(5'000'000).ToString(), testing::HasSubstr("split it"));
  EXPECT_THAT(second->Take(5'000'000).ToString(), testing::HasSubstr("retry after a pause"));
  first.reset();
  EXPECT_TRUE(second->Take(9'900'000).ok());
}

TEST(AdmissionGateTest, ACancelledWaiterLeaves) {
  AdmissionGate gate({.running = 1, .waiting = 1});
  const auto holder = Hold(gate);
  EXPECT_TRUE(absl::IsCancelled(gate.Enter({}, Cancellation([] { return true; })).status()));
  EXPECT_EQ(gate.load().waiting, 0);
  EXPECT_EQ(gate.load().running, 1);
}

TEST(AdmissionGateTest, APlaceHandedToAWaiterAsItCancelsIsNotLost) {
  AdmissionGate gate({.running = 1, .waiting = 1});
  auto holder = Hold(gate);
  const Cancellation cancellation([&] {
    holder.reset();
    return true;
  });
  EXPECT_TRUE(gate.Enter({}, cancellation).ok());
  EXPECT_EQ(gate.load().running, 0);
}

TEST(AdmissionGateTest, ClosingRefusesNewcomersAndServesWaiters) {
  AdmissionGate gate({.running = 1, .waiting = 2});
  auto holder = Hold(gate);
  const std::jthread caller([&] { EXPECT_TRUE(gate.Enter({}, {}).ok()); });
  AwaitWaiting(gate, 1);
  gate.Close();
  EXPECT_FALSE(gate.WaitUntilIdle(std::chrono::steady_clock::now() + 1ms));
  EXPECT_TRUE(absl::IsUnavailable(gate.Enter({}, {}).status()));
  holder.reset();
  EXPECT_TRUE(gate.WaitUntilIdle(std::chrono::steady_clock::now() + 60s));
}

TEST(AdmissionGateTest, NeverRunsMoreThanItsLimit) {
  AdmissionGate gate({.running = 3, .waiting = 8});
  std::atomic<int> inside = 0;
  const auto call_repeatedly = [&] {
    for (int i = 0; i < 200; ++i) {
      const auto pass = gate.Enter({.request_bytes = 1}, {});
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
