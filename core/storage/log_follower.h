#ifndef ROBUSTNN_CORE_STORAGE_LOG_FOLLOWER_H_
#define ROBUSTNN_CORE_STORAGE_LOG_FOLLOWER_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/storage/local_copy.h"
#include "core/storage/log_mark.h"
#include "core/storage/postgres_connection.h"
#include "core/storage/postgres_store.h"
#include "core/storage/store.h"

namespace robustnn {

// Keeps a follower and the local copy up to date with PostgreSQL. Every change reaches them this way, on one
// thread, the node's own changes too. Thread-safe, but for Start and Stop.
class LogFollower {
 public:
  using Clock = std::chrono::steady_clock;

  // `options` must outlive it.
  LogFollower(const PostgresStoreOptions& options, std::unique_ptr<LocalCopy> copy);
  ~LogFollower();

  // As Store::Follow and Store::Unfollow.
  absl::Status Start(Follower& follower, const Cancellation& cancellation);
  void Stop();

  StoreProgress progress() const;

  // Each of these is UNAVAILABLE after a time, or once an attempt to read the log has failed.
  // As Store::Await. With `hasten` the log is read at once, for a position that no notification may bring.
  absl::Status Await(uint64_t position, const Cancellation& cancellation, bool hasten = false) const;
  // For a writer that holds the counter row, and found this in it.
  absl::Status AwaitHead(LogMark head) const;
  // For a writer whose transaction began at `began` and ended at `position`.
  absl::Status AwaitCommit(uint64_t position, Clock::time_point began) const;

 private:
  struct State {
    // Whether the follower holds exactly the changes up to `applied`.
    bool loaded = false;
    LogMark applied;
    uint64_t latest = 0;
    // Why the last attempt to read failed.
    absl::Status failure = absl::UnavailableError("PostgreSQL has yet to be reached");
    // When the last attempts began that showed `applied` to be in the database's history, that left
    // nothing to apply, and that failed.
    Clock::time_point verified;
    Clock::time_point complete = Clock::now();
    Clock::time_point failed;
  };

  // Brings the local copy up to date, if it can, and loads it. Its failures are those that a reload would not cure.
  absl::Status Resume();
  absl::Status UpdateCopy();
  // Applies one page of the log, or reloads, and records the outcome.
  absl::Status Step();
  absl::Status ApplyPage(Clock::time_point began);
  absl::Status Reload(Clock::time_point began);
  absl::Status Connect();
  // Only while the follower is loading, so that it never serves one database's data under another's identity.
  void NameDatabase(uint64_t database);
  void Advance(LogMark applied, LogMark head, Clock::time_point began);
  void WarnOfReload(const absl::Status& reason) const;
  // Whether the next step has work waiting.
  bool Behind() const;

  State state() const;
  absl::Status Wait(absl::FunctionRef<bool(const State&)> done, std::chrono::seconds limit,
                    const Cancellation& cancellation) const;

  const PostgresStoreOptions& options_;
  std::atomic<bool> stopping_ = false;

  // For Start, and then for the thread.
  const Cancellation* starting_ = nullptr;
  const Cancellation cancellation_;
  const std::unique_ptr<LocalCopy> copy_;
  PostgresConnection connection_;
  // An eventfd that ends the thread's wait. If none could be had, the next poll does.
  const int wake_;
  Follower* follower_ = nullptr;
  bool warned_ = false;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  State state_;

  std::thread thread_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_LOG_FOLLOWER_H_
