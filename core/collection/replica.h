#ifndef ROBUSTNN_CORE_COLLECTION_REPLICA_H_
#define ROBUSTNN_CORE_COLLECTION_REPLICA_H_

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/collection/collection.h"
#include "core/storage/store.h"

namespace robustnn {

// The collections and aliases in memory. They change only by the changes that a store hands over,
// whoever wrote those. Thread-safe.
class Replica final : public Follower {
 public:
  struct Entry {
    CollectionKey key = 0;
    // Empty while the collection is hidden.
    std::string name;
    // Null if there is damage.
    std::shared_ptr<Collection> collection;
    std::string damage;
  };

  // `store` is for the collections to write to.
  Replica(std::shared_ptr<Engine> engine, Store& store) : engine_(std::move(engine)), store_(store) {}

  size_t Apply(Change change) override;
  void Lose(CollectionKey key, const absl::Status& cause) override;
  void FinishLoading() override;
  // The saved indexes stay, for the replay to match.
  void StartOver() override;

  // While it is, the collections are incomplete.
  bool loading() const { return loading_; }
  // Ends upkeep and writes for good.
  void Close();

  // Hidden ones too.
  std::vector<Entry> Entries() const;
  size_t size() const;
  std::optional<Entry> Find(CollectionKey key) const;
  // By name or alias.
  std::optional<Entry> Find(const std::string& name) const;

  // By the name of their collection.
  std::multimap<std::string, std::string> AliasesByTarget() const;

 private:
  struct Held {
    Entry entry;
    std::shared_ptr<SegmentList> segments;
  };

  absl::StatusOr<size_t> Make(CreateCollection& change);
  size_t Make(NameCollection& change);
  size_t Make(const DropCollection& change);
  size_t Make(const SetAliases& change);
  absl::StatusOr<size_t> Make(UpsertPoints& change) const;
  size_t Make(const DeletePoints& change) const;
  absl::StatusOr<size_t> Make(const PutTuning& change) const;

  // Runs `work` on a collection, which is lost if that fails: it would no longer agree with the store.
  size_t Guarded(CollectionKey key, absl::FunctionRef<absl::StatusOr<size_t>()> work);
  // Null if the collection is gone or damaged.
  std::shared_ptr<SegmentList> SegmentsOf(CollectionKey key) const;
  // Requires mutex_. The caller frees the result without it.
  Held Extract(CollectionKey key);

  const std::shared_ptr<Engine> engine_;
  Store& store_;
  std::atomic<bool> loading_ = true;

  mutable std::mutex mutex_;
  std::map<CollectionKey, Held> held_;
  std::map<std::string, CollectionKey> names_;
  std::map<std::string, std::string> aliases_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_REPLICA_H_
