#ifndef ROBUSTNN_CORE_COLLECTION_SCHEMA_H_
#define ROBUSTNN_CORE_COLLECTION_SCHEMA_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "core/collection/memory_budget.h"
#include "core/collection/settings.h"
#include "core/distance/coordinate_names.h"
#include "core/distance/resolved_distance.h"
#include "core/index/guarantee.h"
#include "core/records/point_batch.h"

namespace robustnn {

// A collection's settings, checked, and what follows from them.
struct Schema {
  static absl::StatusOr<Schema> Create(const CollectionSettings& settings);

  PointBatch EmptyBatch() const { return {.type = settings.element_type, .dimension = settings.dimension}; }
  // That of one segment holding at least `points`.
  Guarantee GuaranteeAt(size_t points) const;
  // For `rows` points, deleted ones included, whose ids, payloads and ratings take `record_bytes`.
  MemoryNeed NeedFor(size_t rows, size_t record_bytes) const;

  CollectionSettings settings;  // With the defaults filled in, but for `ignore`.
  CoordinateNames names;
  ResolvedDistance distance;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SCHEMA_H_
