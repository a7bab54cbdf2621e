#ifndef ROBUSTNN_CORE_COLLECTION_REASSEMBLY_H_
#define ROBUSTNN_CORE_COLLECTION_REASSEMBLY_H_

#include <vector>

#include "core/collection/contents.h"
#include "core/collection/index_files.h"
#include "core/collection/schema.h"
#include "core/records/point_batch.h"

namespace robustnn {

// Makes a collection's segments at a start, from its stored points and its saved indexes. A point
// that no index has a row for goes to the tail, and a row that no point takes counts as deleted, so
// the indexes may be stale, overlapping or missing.
class Reassembly {
 public:
  // `schema` must outlive this.
  Reassembly(const Schema& schema, std::vector<SavedSegment> saved);

  // No id may come twice.
  void Take(const PointBatch& points);

  // Adds the segments to `contents`, which has only its tunings so far.
  void Finish(Contents& contents) &&;

 private:
  void FlushTail();

  const Schema& schema_;
  std::vector<SavedSegment> saved_;
  PointBatch unplaced_;
  size_t unplaced_bytes_ = 0;
  std::vector<std::shared_ptr<const Segment>> tail_;
};

// A tail segment of at least one point.
std::shared_ptr<const Segment> TailSegment(PointBatch points, const Schema& schema);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_REASSEMBLY_H_
