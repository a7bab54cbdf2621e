#ifndef ROBUSTNN_CORE_INDEX_PROBES_H_
#define ROBUSTNN_CORE_INDEX_PROBES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/distance/query.h"
#include "core/index/point_set.h"
#include "core/index/search.h"

namespace robustnn {

// A query with which a segment measures itself.
struct Probe {
  Query query;
  // The point that the query was made from, and perhaps its near copies, when the answer must leave them out.
  std::vector<uint32_t> hidden;
  // The exact answer, best first, once FindTruth has run.
  std::vector<Score> truth;
};

// Probes of one kind. A plan must reach its recall on each kind separately.
using Probes = std::vector<Probe>;

// Stored points as they are, each to be searched with itself left out.
Probes NeighborProbes(const PointSet& points, const ResolvedDistance& distance, size_t count);

// The kinds of query that a segment must be ready for, made from its own points: near neighbours
// with the point left out, clean, with scattered damage and with runs of extreme values; damaged
// copies whose original is stored; crosses of two points, which are near neither; completed copies of
// any points that have holes; and, if many points have near copies, points with those left out too.
// Each comes with its `limit` best scores.
std::vector<Probes> SelfProbes(const PointSet& points, const ResolvedDistance& distance, size_t limit,
                               const Execution& execution);

Probes UserProbes(VectorsView queries, const ResolvedDistance& distance);

// Fills in the `limit` best scores of each probe, by the exact scan, and removes the probes that have none.
void FindTruth(const PointSet& points, Probes& probes, size_t limit, const Execution& execution);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_PROBES_H_
