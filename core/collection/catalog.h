#ifndef ROBUSTNN_CORE_COLLECTION_CATALOG_H_
#define ROBUSTNN_CORE_COLLECTION_CATALOG_H_

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/collection/collection.h"

namespace robustnn {

struct EngineOptions {
  // Threads that searches may use at once, callers included. Index builds use as many again, at low priority.
  size_t threads = 1;
  MergeTimes times;
  // A guaranteed collection estimated to need more than this is refused.
  size_t memory_bytes = SIZE_MAX;
};

// The engine's entry point: collections by name. Thread-safe. Destroying it stops index builds
// promptly. A collection handed out stays searchable after it is dropped.
class Catalog {
 public:
  explicit Catalog(const EngineOptions& options);
  ~Catalog();

  absl::StatusOr<std::shared_ptr<Collection>> Create(const std::string& name, const CollectionSettings& settings);
  absl::StatusOr<std::shared_ptr<Collection>> Find(const std::string& name) const;
  // Ordered by name.
  std::vector<std::shared_ptr<Collection>> List() const;
  absl::Status Drop(const std::string& name);

 private:
  const MergeTimes times_;
  const std::shared_ptr<EngineThreads> threads_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Collection>> collections_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_CATALOG_H_
