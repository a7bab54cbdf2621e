#ifndef ROBUSTNN_CORE_COLLECTION_CATALOG_H_
#define ROBUSTNN_CORE_COLLECTION_CATALOG_H_

#include <atomic>
#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/collection/collection.h"
#include "core/collection/replica.h"
#include "core/storage/store.h"

namespace robustnn {

struct MemoryUse {
  size_t budget_bytes = 0;
  size_t needed_bytes = 0;
};

// The engine's entry point: collections by name. Thread-safe. Destroying it stops index builds
// promptly. A collection handed out stays readable after it is dropped or the catalogue is gone.
class Catalog {
 public:
  // One that keeps nothing on disk, and is ready at once.
  explicit Catalog(const EngineOptions& options);
  // Until Load has succeeded, it lists nothing and calls return UNAVAILABLE.
  Catalog(const EngineOptions& options, std::unique_ptr<Store> store);
  ~Catalog();

  // Reads the store and the saved indexes. A damaged collection is reported, and does not fail this.
  absl::Status Load(const Cancellation& cancellation = {});
  // It turns false again while a shared store is reloaded.
  bool ready() const { return loaded_ && !replica_.loading(); }
  // UNAVAILABLE unless ready.
  absl::Status CheckReady() const;

  absl::StatusOr<std::shared_ptr<Collection>> Create(const std::string& name, const CollectionSettings& settings);
  // Takes an alias too. DATA_LOSS if the collection is damaged.
  absl::StatusOr<std::shared_ptr<Collection>> Find(const std::string& name) const;
  absl::Status Drop(const std::string& name);

  // These never wait for a write. The first takes an alias too, and the second is ordered by name.
  absl::StatusOr<CollectionInfo> Describe(const std::string& name) const;
  std::vector<CollectionInfo> List() const;
  MemoryUse memory() const;

  // As in Store.
  Shard shard() const { return store_->shard(); }
  StoreProgress progress() const { return store_->progress(); }
  absl::Status Await(uint64_t position, const Cancellation& cancellation) const {
    return store_->Await(position, cancellation);
  }

  // In one step. `set` goes from each alias to a collection's name.
  absl::Status UpdateAliases(const std::map<std::string, std::string>& set, const std::vector<std::string>& remove);

  // Creates a collection that nobody can see until `fill` has succeeded. It then gets its name, with
  // `replace` in place of any collection that has it. A failure or a crash leaves nothing behind.
  absl::Status CreateFilled(const std::string& name, const CollectionSettings& settings, bool replace,
                            absl::FunctionRef<absl::Status(Collection&)> fill);

 private:
  // An empty name leaves the collection hidden.
  absl::StatusOr<Replica::Entry> Add(const std::string& name, const CollectionSettings& settings);
  // One that is not `ours` stays while another node may be restoring it.
  void DropIfHidden(CollectionKey key, bool ours);
  absl::Status CheckNameIsFree(const std::string& name, bool replace) const;
  absl::StatusOr<Replica::Entry> EntryOf(const std::string& name) const;
  absl::Status CheckAlias(const std::string& alias, const std::string& target) const;

  const std::shared_ptr<Engine> engine_;
  const std::unique_ptr<Store> store_;
  Replica replica_;
  std::atomic<bool> loaded_ = false;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_CATALOG_H_
