#include "core/collection/schema.h"

#include <algorithm>
#include <utility>

#include "core/collection/checks.h"
#include "core/collection/merge_policy.h"
#include "core/index/segment_index.h"
#include "core/runtime/status_macros.h"
#include "core/sparse/rating_tally.h"
#include "core/sparse/sparse_query.h"

namespace robustnn {

absl::StatusOr<Schema> Schema::Create(const CollectionSettings& settings) {
  RETURN_IF_ERROR(CheckSettings(settings));
  ASSIGN_OR_RETURN(CoordinateNames names, CoordinateNames::Create(settings.dimension, settings.coordinate_names));
  ResolvedDistance distance;
  if (settings.sparse()) {
    ASSIGN_OR_RETURN(const ItemDistance by_item,
                     ItemDistance::Resolve(settings.distance, {}, RatingScale().missing_gap));
    distance = by_item.settled();
  } else {
    ASSIGN_OR_RETURN(distance, Resolve(settings.distance, names));
  }
  Schema schema{settings, std::move(names), std::move(distance)};
  schema.settings.distance.p = schema.distance.p;
  if (schema.distance.costs) schema.settings.distance.budget = schema.distance.costs->given_budget();
  return schema;
}

Guarantee Schema::GuaranteeAt(size_t points) const {
  return GuaranteeFor(std::max(points, kFewestIndexedPoints), settings.dimension, distance, settings.delta,
                      settings.epsilon);
}

MemoryNeed Schema::NeedFor(size_t rows, size_t record_bytes) const {
  // The settings in their several forms, the store's own records, and the codebooks and padding of a few small
  // segments.
  const size_t fixed = (rows > 0 ? 65'536 : 4096) + (settings.dimension * (rows > 0 ? 512 : 64)) +
                       (settings.coordinate_names.size() * 512);
  if (settings.sparse()) return {fixed + record_bytes, record_bytes};
  size_t bytes = (rows * PointSet::MostVectorBytes(settings.element_type, settings.dimension, distance)) + record_bytes;
  if (rows < kFewestIndexedPoints) return {fixed + bytes, bytes};
  if (settings.profile == Profile::kGuaranteed) {
    bytes = GuaranteeAt(rows).memory_bytes + record_bytes;
  } else {
    bytes += MostIndexBytes(rows, settings.delta);
  }
  // A merge makes a second copy of everything before it frees the first.
  return {fixed + bytes, bytes + MostBuildBytes(rows, settings.dimension)};
}

}  // namespace robustnn
