#include "core/storage/commit_queue.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "core/runtime/status_macros.h"

namespace robustnn {
namespace {

// Covers a record's framing, and the whole of a change to the catalogue.
constexpr size_t kRecordBytes = 32;

size_t RecordBytes(const std::vector<std::string>& texts) {
  size_t bytes = 0;
  for (const std::string& text : texts) bytes += kRecordBytes + text.size();
  return bytes;
}

CommitQueue::Settle WriteAndApply(CommitQueue::Write write, Follower& follower) {
  return [write = std::move(write), &follower](std::span<Change* const> group) {
    // Allocated first, since nothing may fail between the write and the follower.
    CommitQueue::Results results(group.size());
    const std::vector<absl::Status> written = write(group);
    for (size_t i = 0; i < group.size(); ++i) {
      if (written[i].ok()) {
        results[i] = follower.Apply(std::move(*group[i]));
      } else {
        results[i] = written[i];
      }
    }
    return results;
  };
}

}  // namespace

absl::Status Catching(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("the server ran out of memory; try again, or send a smaller batch");
  } catch (const std::exception& error) {
    return absl::InternalError(std::string("the change failed: ") + error.what());
  }
}

size_t ChangeBytes(const Change& change) {
  if (const auto* upsert = std::get_if<UpsertPoints>(&change)) {
    return RecordBytes(upsert->points.ids) + upsert->points.data.size() + RecordBytes(upsert->points.payloads);
  }
  if (const auto* deletion = std::get_if<DeletePoints>(&change)) return RecordBytes(deletion->ids);
  return kRecordBytes;
}

struct CommitQueue::Caller {
  Change change;
  size_t bytes = 0;
  std::optional<Store::Decision> decide;
  // An error until the leader sets it.
  absl::StatusOr<size_t> result = absl::UnknownError("");
  bool released = false;
  std::condition_variable wake;
};

CommitQueue::CommitQueue(Settle settle, size_t group_bytes) : settle_(std::move(settle)), group_bytes_(group_bytes) {}

CommitQueue::CommitQueue(Write write, Follower& follower, size_t group_bytes)
    : CommitQueue(WriteAndApply(std::move(write), follower), group_bytes) {}

absl::StatusOr<size_t> CommitQueue::Commit(Change change) {
  const size_t bytes = ChangeBytes(change);
  Caller caller{.change = std::move(change), .bytes = bytes};
  return Join(caller);
}

absl::StatusOr<size_t> CommitQueue::Decide(Store::Decision decide) {
  Caller caller{.decide = decide};
  return Join(caller);
}

absl::StatusOr<size_t> CommitQueue::Join(Caller& caller) {
  {
    std::unique_lock lock(mutex_);
    callers_.push_back(&caller);
    caller.wake.wait(lock, [&] { return caller.released || callers_.front() == &caller; });
    if (caller.released) return std::move(caller.result);
  }
  // Empty if the leader fails before it has gathered anyone.
  std::vector<Caller*> group;
  const absl::Cleanup release = [&] { Release(std::max<size_t>(group.size(), 1)); };
  absl::Status failure = Catching([&] { return Lead(caller, group); });
  if (failure.ok()) return caller.result;
  for (Caller* member : group) member->result = failure;
  return failure;
}

absl::Status CommitQueue::Lead(Caller& leader, std::vector<Caller*>& group) {
  if (leader.decide) {
    ASSIGN_OR_RETURN(leader.change, (*leader.decide)());
    leader.bytes = ChangeBytes(leader.change);
  }
  group = GatherGroup();
  std::vector<Change*> changes;
  changes.reserve(group.size());
  for (Caller* member : group) changes.push_back(&member->change);

  Results results = settle_(changes);
  for (size_t i = 0; i < group.size(); ++i) group[i]->result = std::move(results[i]);
  return absl::OkStatus();
}

std::vector<CommitQueue::Caller*> CommitQueue::GatherGroup() {
  const std::scoped_lock lock(mutex_);
  std::vector<Caller*> group;
  size_t bytes = 0;
  for (Caller* caller : callers_) {
    bytes += caller->bytes;
    // A decision has to see everything before it applied, so it can only come first.
    if (!group.empty() && (caller->decide || bytes > group_bytes_)) break;
    group.push_back(caller);
  }
  return group;
}

void CommitQueue::Release(size_t count) {
  // Notifies under the lock, since a caller is destroyed as soon as it sees that it is released.
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < count; ++i) {
    callers_.front()->released = true;
    callers_.front()->wake.notify_one();
    callers_.pop_front();
  }
  if (!callers_.empty()) callers_.front()->wake.notify_one();
}

}  // namespace robustnn
