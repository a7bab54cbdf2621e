#ifndef ROBUSTNN_CORE_COLLECTION_PATCHING_H_
#define ROBUSTNN_CORE_COLLECTION_PATCHING_H_

#include <cstddef>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/collection/contents.h"
#include "core/collection/schema.h"
#include "core/distance/vectors.h"
#include "core/records/point_batch.h"

namespace robustnn {

struct Patched {
  // The distinct ids whose points were written, and how many of them are new.
  size_t points = 0;
  size_t created = 0;
  // Coordinates that had a value, and were set or cleared.
  size_t overwritten = 0;
};

// The points with these ids as their patches leave them, payloads included. `patches` is sparse and has a
// row for each id, in which NaN clears a coordinate. Patches to one id are made in order. An absent point is
// created if it is sparse and gets a rating, and is NOT_FOUND if it is dense.
absl::StatusOr<PointBatch> ApplyPatches(const Contents& contents, const Schema& schema,
                                        std::span<const std::string> ids, VectorsView patches, Patched& patched);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_PATCHING_H_
