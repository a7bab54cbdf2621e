#ifndef ROBUSTNN_TESTS_STORAGE_STORE_CONTRACT_H_
#define ROBUSTNN_TESTS_STORAGE_STORE_CONTRACT_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "core/storage/store.h"
#include "tests/storage/contents.h"

#define ASSERT_OK(expression) ASSERT_EQ(expression, absl::OkStatus())

namespace robustnn {

MATCHER_P2(FailsWith, code, words, "") { return arg.code() == code && arg.message().find(words) != std::string::npos; }

// Polls for up to a minute.
inline bool Eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

// A store in a folder of the test's own, its follower, and what the follower should hold.
class StoreTest : public testing::Test {
 protected:
  StoreTest();
  ~StoreTest() override;

  virtual absl::StatusOr<std::unique_ptr<Store>> Open() = 0;

  // With a new follower.
  absl::Status Reopen();
  // Reopens, and compares what is replayed with the model.
  void ExpectModelAfterReopening();
  // The model takes the change if the store does.
  absl::Status Commit(const Change& change);

  std::filesystem::path scratch_;
  StoreModel model_;
  RecordingFollower follower_;
  std::unique_ptr<Store> store_;
};

// Opens the same store whenever it is given the same folder.
using StoreOpener = std::function<absl::StatusOr<std::unique_ptr<Store>>(const std::filesystem::path&)>;

// What every lasting store promises. Each implementation instantiates it.
class StoreContract : public StoreTest, public testing::WithParamInterface<StoreOpener> {
 protected:
  void SetUp() override { ASSERT_OK(Reopen()); }
  absl::StatusOr<std::unique_ptr<Store>> Open() override { return GetParam()(scratch_); }
};

}  // namespace robustnn

#endif  // ROBUSTNN_TESTS_STORAGE_STORE_CONTRACT_H_
