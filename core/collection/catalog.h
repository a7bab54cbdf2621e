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
  const std::shared_ptr<Engine> engine_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Collection>> collections_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_CATALOG_H_
