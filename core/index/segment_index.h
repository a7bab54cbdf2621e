#ifndef ROBUSTNN_CORE_INDEX_SEGMENT_INDEX_H_
#define ROBUSTNN_CORE_INDEX_SEGMENT_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/distance/resolved_distance.h"
#include "core/index/build_progress.h"
#include "core/index/embedding.h"
#include "core/index/graph.h"
#include "core/index/point_set.h"
#include "core/index/search.h"

namespace robustnn {

// The graphs over one point set. Immutable once built.
struct SegmentIndex {
  // The embeddings' coordinates were drawn from this.
  uint64_t seed = 0;
  // The norm and the cap that the graphs were built under.
  double p = 1;
  uint8_t cap = UINT8_MAX;
  std::vector<Embedding> embeddings;
  Graph whole;

  size_t MemoryBytes() const;
};

// The most that the index of so many points takes, and what building it takes besides.
size_t MostIndexBytes(size_t points, double delta);
size_t MostBuildBytes(size_t points, size_t dimension);

// Builds ceil(n^delta) embeddings and the whole graph, each on all workers. Nothing if cancelled.
std::optional<SegmentIndex> BuildIndex(const PointSet& points, const ResolvedDistance& distance, double delta,
                                       const Execution& execution, BuildProgress& progress);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_SEGMENT_INDEX_H_
