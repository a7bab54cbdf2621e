#ifndef ROBUSTNN_CORE_COLLECTION_SNAPSHOTS_H_
#define ROBUSTNN_CORE_COLLECTION_SNAPSHOTS_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/collection/catalog.h"
#include "core/runtime/cancellation.h"

namespace robustnn {

struct SnapshotInfo {
  std::string name;
  size_t bytes = 0;
  int64_t unix_seconds = 0;
  size_t points = 0;  // Only from Create.
};

// Copies of a catalogue's collections, each one checksummed file in one folder. Names are spelled like
// those of collections, so none leads out of the folder. Thread-safe.
class Snapshots {
 public:
  // The folder is created when first needed. If it is empty, calls return FAILED_PRECONDITION.
  Snapshots(Catalog& catalog, std::filesystem::path folder);

  // An empty `name` stands for the collection's and the time. The file is synced, and appears whole or not at all.
  // FAILED_PRECONDITION if the catalogue holds only a shard.
  absl::StatusOr<SnapshotInfo> Create(const std::string& collection, const std::string& name,
                                      const Cancellation& cancellation = {}) const;
  // Ordered by name.
  absl::StatusOr<std::vector<SnapshotInfo>> List() const;
  absl::Status Delete(const std::string& name) const;
  // DATA_LOSS, before anything is touched, if the file is damaged. See Catalog::CreateFilled.
  absl::Status Restore(const std::string& name, const std::string& collection, bool replace,
                       const Cancellation& cancellation = {}) const;

 private:
  absl::Status CheckFolder() const;
  absl::StatusOr<std::filesystem::path> PathOf(const std::string& name) const;
  absl::StatusOr<std::filesystem::path> ExistingPathOf(const std::string& name) const;

  Catalog& catalog_;
  const std::filesystem::path folder_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SNAPSHOTS_H_
