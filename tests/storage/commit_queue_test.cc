#include "core/storage/commit_queue.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <new>
#include <stdexcept>
#include <thread>
#include <vector>

namespace robustnn {
namespace {

constexpr size_t kGroupChanges = 4;

// Nothing here has a lock, so the thread sanitizer checks that the queue is all the order there is.
class ConcurrencyOfCommits : public testing::Test, public Follower {
 protected:
  static Change Numbered(CollectionKey number) { return DropCollection{number}; }
  static CollectionKey NumberOf(const Change& change) { return std::get<DropCollection>(change).key; }

  // Calls `work` with 800 different numbers, from 8 threads.
  static void Race(const std::function<void(CollectionKey)>& work) {
    std::vector<std::jthread> threads(8);
    for (size_t thread = 0; thread < threads.size(); ++thread) {
      threads[thread] = std::jthread([&, thread] {
        for (size_t i = 0; i < 100; ++i) work((thread * 100) + i);
      });
    }
  }

  std::vector<absl::Status> Write(std::span<const Change* const> group) {
    largest_group_ = std::max(largest_group_, group.size());
    std::this_thread::sleep_for(std::chrono::microseconds(100));
    std::vector<absl::Status> results;
    for (const Change* change : group) results.push_back(judge_(NumberOf(*change)));
    for (size_t i = 0; i < group.size(); ++i) {
      if (results[i].ok()) written_.push_back(NumberOf(*group[i]));
    }
    return results;
  }

  size_t Apply(Change change) override {
    applied_.push_back(NumberOf(change));
    return applied_.back();
  }
  void Lose(CollectionKey, const absl::Status&) override {}

  std::function<absl::Status(CollectionKey)> judge_ = [](CollectionKey) { return absl::OkStatus(); };
  size_t largest_group_ = 0;
  std::vector<CollectionKey> written_;
  std::vector<CollectionKey> applied_;
  CommitQueue queue_{[this](auto group) { return Write(group); }, *this, ChangeBytes(Numbered(0)) * kGroupChanges};
};

TEST_F(ConcurrencyOfCommits, ShareBoundedWritesAndGetTheirOwnResults) {
  judge_ = [](CollectionKey number) { return number % 7 == 0 ? absl::NotFoundError("") : absl::OkStatus(); };
  Race([&](CollectionKey number) {
    const absl::StatusOr<size_t> result = queue_.Commit(Numbered(number));
    EXPECT_EQ(result.status(), judge_(number));
    EXPECT_EQ(result.value_or(number), number);
  });
  EXPECT_EQ(applied_, written_);
  EXPECT_EQ(largest_group_, kGroupChanges);
}

TEST_F(ConcurrencyOfCommits, ADecisionComesRightBeforeItsChange) {
  std::vector<std::pair<size_t, CollectionKey>> places;
  Race([&](CollectionKey number) {
    const auto decide = [&, caller = std::this_thread::get_id()] {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      EXPECT_EQ(applied_.size(), written_.size());
      places.emplace_back(applied_.size(), number);
      return Numbered(number);
    };
    EXPECT_EQ((number % 3 == 0 ? queue_.Decide(decide) : queue_.Commit(Numbered(number))).value(), number);
  });
  for (const auto& [place, number] : places) EXPECT_EQ(applied_[place], number);
}

TEST_F(ConcurrencyOfCommits, ExceptionsFailOnlyTheirOwnGroup) {
  judge_ = [](CollectionKey number) { return number % 50 == 1 ? throw std::bad_alloc() : absl::OkStatus(); };
  std::atomic<size_t> acknowledged = 0;
  Race([&](CollectionKey number) {
    if (number % 10 == 0) {
      EXPECT_TRUE(absl::IsInternal(queue_.Decide([]() -> Change { throw std::runtime_error("bug"); }).status()));
      return;
    }
    const absl::Status status = queue_.Commit(Numbered(number)).status();
    EXPECT_TRUE(status.ok() || absl::IsResourceExhausted(status)) << status;
    acknowledged += status.ok();
  });
  EXPECT_EQ(applied_, written_);
  EXPECT_EQ(applied_.size(), acknowledged);
  EXPECT_GE(acknowledged, 720 - (16 * kGroupChanges));
}

}  // namespace
}  // namespace robustnn
