#include "core/storage/postgres_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "core/storage/commit_queue.h"
#include "core/storage/local_copy.h"
#include "core/storage/log_follower.h"
#include "core/storage/postgres_sweeper.h"
#include "core/storage/postgres_transaction.h"

namespace robustnn {
namespace {

using Clock = LogFollower::Clock;

// Of the changes that share a transaction.
constexpr size_t kGroupBytes = size_t{4} << 20;

absl::Status Explain(std::string_view outcome, const absl::Status& cause) {
  if (cause.ok()) return cause;
  return {cause.code(), fmt::format("{}: {}", outcome, std::string(cause.message()))};
}

absl::Status NotMade(const absl::Status& cause) { return Explain("the change was not made", cause); }

class PostgresStore final : public Store {
 public:
  PostgresStore(PostgresStoreOptions options, std::unique_ptr<LocalCopy> copy)
      : options_(std::move(options)), log_(options_, std::move(copy)), transaction_(options_.url) {}

  absl::Status Follow(Follower& follower, const Cancellation& cancellation) override {
    RETURN_IF_ERROR(log_.Start(follower, cancellation));
    sweeper_.emplace(options_);
    following_ = true;
    return absl::OkStatus();
  }

  void Unfollow() override {
    following_ = false;
    log_.Stop();
  }

  absl::StatusOr<size_t> Commit(Change change) override { return queue_.Commit(std::move(change)); }

  // The transaction stays open for Write, which the queue calls next.
  absl::StatusOr<size_t> Decide(Decision decide) override {
    return queue_.Decide([&]() -> absl::StatusOr<Change> {
      absl::Cleanup rollback = [this] { transaction_.Rollback(); };
      RETURN_IF_ERROR(NotMade(BeginUpToDate()));
      absl::StatusOr<Change> change = decide();
      // Write would begin another, before which the decision may no longer hold.
      if (change.ok() && !transaction_.running()) return NotMade(absl::UnavailableError("its transaction was lost"));
      if (change.ok()) std::move(rollback).Cancel();
      return change;
    });
  }

  StoreProgress progress() const override { return log_.progress(); }

  absl::Status Await(uint64_t position, const Cancellation& cancellation) override {
    return log_.Await(position, cancellation, /*hasten=*/true);
  }

  Shard shard() const override { return options_.shard; }

  absl::StatusOr<PointBatch> ReadOtherShards(CollectionKey key, std::span<const std::string> ids,
                                             size_t most_bytes) override {
    std::vector<std::string> others;
    std::ranges::copy_if(ids, std::back_inserter(others), [&](const auto& id) { return !options_.shard.Holds(id); });
    std::ranges::sort(others);
    others.erase(std::ranges::unique(others).begin(), others.end());
    absl::StatusOr<PointBatch> points = transaction_.ReadPoints(key, others, most_bytes);
    RETURN_IF_ERROR(NotMade(points.status()));
    return points;
  }

  bool IsAbandoned(CollectionKey key) override { return transaction_.IsAbandoned(key).value_or(false); }

 private:
  // After a slow failure, those who queued behind it are refused at once, or each would wait as long again.
  absl::Status Begin() {
    if (!following_) return absl::FailedPreconditionError("the store has not been loaded");
    began_ = Clock::now();
    if (began_ < next_try_ && log_.progress().stale) return failure_;
    failure_ = transaction_.Begin();
    next_try_ = failure_.ok() ? began_ : Clock::now() + (Clock::now() - began_);
    return failure_;
  }

  // Most of the catching up comes first, so that other nodes need not wait for it.
  absl::Status BeginUpToDate() {
    if (const StoreProgress now = log_.progress(); !now.stale) RETURN_IF_ERROR(log_.Await(now.latest, {}));
    RETURN_IF_ERROR(Begin());
    return log_.AwaitHead(transaction_.head());
  }

  CommitQueue::Results Settle(std::span<Change* const> group) {
    CommitQueue::Results results;
    if (const absl::Status written = Write(group, results); !written.ok()) results.assign(group.size(), written);
    return results;
  }

  absl::Status Write(std::span<Change* const> group, CommitQueue::Results& results) {
    const absl::Cleanup rollback = [this] { transaction_.Rollback(); };
    if (!transaction_.running()) RETURN_IF_ERROR(NotMade(Begin()));
    for (const Change* change : group) {
      const absl::Status& added = results.emplace_back(transaction_.Add(*change)).status();
      if (!absl::IsNotFound(added)) RETURN_IF_ERROR(NotMade(added));
    }
    RETURN_IF_ERROR(Explain("it is unknown whether the change was made", transaction_.Commit()));
    const uint64_t position = transaction_.head().position;
    // With nothing logged there is no notification, and no need to look at the log again.
    const bool logged = std::ranges::any_of(results, [](const auto& result) { return result.ok(); });
    if (logged) return Explain("the change was made, but is not yet visible here", log_.AwaitCommit(position, began_));
    log_.Await(position, {}).IgnoreError();
    return absl::OkStatus();
  }

  const PostgresStoreOptions options_;
  LogFollower log_;
  std::optional<PostgresSweeper> sweeper_;
  std::atomic<bool> following_ = false;

  // Only the queue's leader touches these.
  PostgresTransaction transaction_;
  Clock::time_point began_;
  absl::Status failure_;
  Clock::time_point next_try_;

  CommitQueue queue_{[this](std::span<Change* const> group) { return Settle(group); }, kGroupBytes};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const PostgresStoreOptions& options) {
  RETURN_IF_ERROR(CheckPostgresUrl(options.url));
  if (options.shard.index >= options.shard.count) {
    return Invalid("there is no shard {} of {}; they count from 0", options.shard.index, options.shard.count);
  }
  RETURN_IF_ERROR(CheckRange<int64_t>("the log's retention in seconds", options.log_retention.count(), 1, INT32_MAX));
  PostgresStoreOptions completed = options;
  if (!completed.local.warn) completed.local.warn = [](const std::string&) {};
  ASSIGN_OR_RETURN(auto copy, LocalCopy::Open(completed.local, completed.shard));
  return std::make_unique<PostgresStore>(std::move(completed), std::move(copy));
}

}  // namespace robustnn
