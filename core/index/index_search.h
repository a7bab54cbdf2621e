#ifndef ROBUSTNN_CORE_INDEX_INDEX_SEARCH_H_
#define ROBUSTNN_CORE_INDEX_INDEX_SEARCH_H_

#include "core/index/plan.h"
#include "core/index/point_set.h"
#include "core/index/search.h"
#include "core/index/segment_index.h"

namespace robustnn {

// Follows the index part of `plan`, which must have an effort: fans out across the embeddings,
// walks the whole graph from the best of their candidates, and offers `search` the points found at
// their true distances.
//
// Returns false, having offered nothing, if the segment must be scanned instead: because the plan
// says so, the walk grew dearer than the scan, the graphs led to fewer points than are wanted, or
// the codes could not tell the candidates apart.
bool SearchIndex(const PointSet& points, const SegmentIndex& index, const Plan& plan, Search& search,
                 const Execution& execution);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_INDEX_SEARCH_H_
