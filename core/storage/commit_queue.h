#ifndef ROBUSTNN_CORE_STORAGE_COMMIT_QUEUE_H_
#define ROBUSTNN_CORE_STORAGE_COMMIT_QUEUE_H_

#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/storage/change.h"
#include "core/storage/store.h"

namespace robustnn {

// About what the change takes to store.
size_t ChangeBytes(const Change& change);

// Turns an exception into an error.
absl::Status Catching(absl::FunctionRef<absl::Status()> work);

// Puts concurrent changes in order and lets them share a write. It has no thread: the caller at the
// front writes and applies for those behind it. Thread-safe.
class CommitQueue {
 public:
  // Makes a group of changes durable, in order, and returns a status for each. Calls never overlap.
  using Write = std::function<std::vector<absl::Status>(std::span<const Change* const>)>;
  // Likewise, but it also sees them applied, and may consume them.
  using Results = std::vector<absl::StatusOr<size_t>>;
  using Settle = std::function<Results(std::span<Change* const>)>;

  // A group exceeds `group_bytes` only if it is one change.
  CommitQueue(Settle settle, size_t group_bytes);
  CommitQueue(Write write, Follower& follower, size_t group_bytes);

  // As in Store. An exception from `decide` or the write becomes an error.
  absl::StatusOr<size_t> Commit(Change change);
  absl::StatusOr<size_t> Decide(Store::Decision decide);

 private:
  struct Caller;

  absl::StatusOr<size_t> Join(Caller& caller);
  absl::Status Lead(Caller& leader, std::vector<Caller*>& group);
  std::vector<Caller*> GatherGroup();
  void Release(size_t count);

  const Settle settle_;
  const size_t group_bytes_;

  std::mutex mutex_;
  // A group stays at the front until it has been applied.
  std::deque<Caller*> callers_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_COMMIT_QUEUE_H_
