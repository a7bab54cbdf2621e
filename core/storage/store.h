#ifndef ROBUSTNN_CORE_STORAGE_STORE_H_
#define ROBUSTNN_CORE_STORAGE_STORE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/records/shard.h"
#include "core/runtime/cancellation.h"
#include "core/storage/change.h"

namespace robustnn {

// Of everything that cannot be rebuilt: a store's keys and values, settings, tunings and snapshots.
inline constexpr uint32_t kFormatVersion = 1;

inline absl::Status CollectionDropped() { return absl::NotFoundError("the collection has been dropped"); }

// What a store keeps up to date. It is called from one thread at a time, and never throws.
class Follower {
 public:
  virtual ~Follower() = default;

  // Returns how many points the change replaced or deleted.
  virtual size_t Apply(Change change) = 0;

  // Says that some of what is stored for a collection cannot be read.
  virtual void Lose(CollectionKey key, const absl::Status& cause) = 0;

  // Ends a replay.
  virtual void FinishLoading() {}
  // Says to forget everything, as another replay follows. Only a store that others write too does this.
  virtual void StartOver() {}
};

// How far a node has followed a store that others write too. It is all zeros for any other store.
struct StoreProgress {
  // The identity of the database that the node's data came from.
  uint64_t database = 0;
  // That of the last change applied, and the latest that is known to exist.
  uint64_t position = 0;
  uint64_t latest = 0;
  // Whether the store is out of reach, so that there may be later ones.
  bool stale = false;
  // Since the node last knew that it had every change.
  double lag_seconds = 0;
};

// The truth about a catalogue. It puts changes in one order, makes them last, and only then hands
// them to its follower. Thread-safe.
class Store {
 public:
  using Decision = absl::FunctionRef<absl::StatusOr<Change>()>;

  virtual ~Store() = default;

  // Replays what is stored: for each collection its creation, its tunings and its points, each id
  // once, and then the aliases. Every later change goes to `follower` too. Call it once, first.
  virtual absl::Status Follow(Follower& follower, const Cancellation& cancellation) = 0;
  // Once this returns, what others write no longer reaches the follower. Destroying the store does the same.
  virtual void Unfollow() {}

  // Returns once the change is durable and applied, with what the follower returned. NOT_FOUND if its
  // collection has been dropped, and RESOURCE_EXHAUSTED if the disk is full. A change that fails is
  // not applied, though it may prove to be stored, whole, at the next start. If others write the
  // store too, the count covers every shard, and the error says whether the change may yet appear.
  virtual absl::StatusOr<size_t> Commit(Change change) = 0;

  // Likewise for the change that `decide` returns, or else its error. It runs on the calling thread
  // once every earlier change has been applied, and no other change comes between.
  virtual absl::StatusOr<size_t> Decide(Decision decide) = 0;

  virtual StoreProgress progress() const { return {}; }
  // Returns once the change at `position` has been applied, or every change if there is none so late.
  // UNAVAILABLE if that cannot be done soon.
  virtual absl::Status Await(uint64_t /*position*/, const Cancellation& /*cancellation*/) { return absl::OkStatus(); }

  // The points that the follower is given.
  virtual Shard shard() const { return {}; }

  // These two are only for a decision to call.
  // The stored points with these ids that are outside the shard. INVALID_ARGUMENT if they exceed `most_bytes`.
  virtual absl::StatusOr<PointBatch> ReadOtherShards(CollectionKey /*key*/, std::span<const std::string> /*ids*/,
                                                     size_t /*most_bytes*/) {
    return PointBatch();
  }
  // For a collection that had no name at the start: whether no other node can still be restoring it.
  virtual bool IsAbandoned(CollectionKey /*key*/) { return true; }
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_STORE_H_
