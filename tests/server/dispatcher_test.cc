// The order of the steps before a handler, which a client cannot see.

#include "server/dispatcher.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace robustnn::server {
namespace {

using namespace std::chrono_literals;

// An empty request that notes what is done with it.
struct WatchedExchange final : Exchange {
  size_t request_bytes() const override { return 0; }
  absl::StatusOr<size_t> Weigh(const google::protobuf::Descriptor& /*type*/, size_t /*enough*/) override {
    steps += "weighed ";
    return 0;
  }
  absl::Status Parse(google::protobuf::Message& /*request*/) override {
    steps += "parsed ";
    return absl::OkStatus();
  }
  absl::Status Reply(const google::protobuf::Message& /*response*/) override { return absl::OkStatus(); }

  std::string steps;
};

ApiKeys OneKey() {
  ApiKeys keys;
  EXPECT_TRUE(keys.Add("the test", "key", Access::kWrite).ok());
  return keys;
}

class DispatcherTest : public testing::Test {
 protected:
  // The steps that the request went through, and then the status. If handled, it lacks a collection.
  std::string Outcome(const std::string& name, const char* authorization = "Bearer key",
                      std::chrono::seconds timeout = 1h) {
    const auto method = std::ranges::find(Methods(), name, [](const Method& each) { return each.descriptor->name(); });
    CallerWatch caller(std::chrono::system_clock::now() + timeout, [] { return false; });
    WatchedExchange exchange;
    const absl::Status status = dispatcher_.Serve(*method, authorization, caller, exchange);
    return exchange.steps + absl::StatusCodeToString(status.code());
  }

  static std::vector<Pass> Fill(AdmissionGate& gate) {
    std::vector<Pass> passes;
    while (passes.size() < gate.limits().running) passes.push_back(gate.Enter({}, {}).value());
    return passes;
  }

  Gates& gates() { return gates_; }

 private:
  Catalog catalog_{EngineOptions{}};
  const Snapshots snapshots_{catalog_, /*folder=*/{}};
  Gates gates_{/*threads=*/1, /*max_queue=*/0, PlanMemory(kSmallestAllowance)};
  prometheus::Registry registry_;
  Dispatcher dispatcher_{{.catalog = catalog_, .snapshots = snapshots_}, OneKey(), gates_, registry_};
};

TEST_F(DispatcherTest, ARequestWithoutTheKeyIsNotLookedAt) {
  EXPECT_EQ(Outcome("Upsert", "Bearer other"), "UNAUTHENTICATED");
}

TEST_F(DispatcherTest, AnExpiredCallIsNotParsed) {
  EXPECT_EQ(Outcome("Upsert", "Bearer key", -1s), "weighed DEADLINE_EXCEEDED");
}

TEST_F(DispatcherTest, WritesAndJobsLeaveRoomForSearches) {
  const auto writes = Fill(gates().writes);
  const auto jobs = Fill(gates().jobs);
  for (const char* name : {"Upsert", "UpsertStream", "Delete", "CreateSnapshot", "RestoreSnapshot", "Tune"}) {
    EXPECT_EQ(Outcome(name), "weighed RESOURCE_EXHAUSTED") << name;
  }
  EXPECT_EQ(Outcome("Search"), "weighed parsed INVALID_ARGUMENT");
}

TEST_F(DispatcherTest, OnlyInspectionsOutlastADrain) {
  const auto streams = Fill(gates().streams);
  EXPECT_TRUE(gates().Drain(0s));
  for (const char* name : {"Search", "Upsert", "Tune"}) EXPECT_EQ(Outcome(name), "weighed UNAVAILABLE") << name;
  EXPECT_EQ(Outcome("DescribeServer"), "weighed parsed OK");
}

}  // namespace
}  // namespace robustnn::server
