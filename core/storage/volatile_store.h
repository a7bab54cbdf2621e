#ifndef ROBUSTNN_CORE_STORAGE_VOLATILE_STORE_H_
#define ROBUSTNN_CORE_STORAGE_VOLATILE_STORE_H_

#include <mutex>
#include <set>

#include "core/storage/store.h"

namespace robustnn {

// A store that puts changes in order and keeps none of them.
class VolatileStore final : public Store {
 public:
  absl::Status Follow(Follower& follower, const Cancellation& cancellation) override;
  absl::StatusOr<size_t> Commit(Change change) override;
  absl::StatusOr<size_t> Decide(Decision decide) override;

 private:
  // Returns false if the change is to a collection that does not exist.
  bool Track(const CreateCollection& change) { return keys_.insert(change.key).second; }
  bool Track(const NameCollection& change);
  bool Track(const DropCollection& change) { return keys_.erase(change.key) > 0; }
  static bool Track(const SetAliases& /*change*/) { return true; }
  bool Track(const auto& change) const { return keys_.contains(change.key); }

  std::mutex mutex_;
  Follower* follower_ = nullptr;
  std::set<CollectionKey> keys_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_VOLATILE_STORE_H_
