#ifndef ROBUSTNN_CORE_INDEX_LINK_REPAIR_H_
#define ROBUSTNN_CORE_INDEX_LINK_REPAIR_H_

#include "core/distance/code_matrix.h"
#include "core/index/graph.h"
#include "core/index/graph_builder.h"
#include "core/index/search.h"

namespace robustnn {

// hnswlib's pruning leaves outlying points with few incoming links or none, and no search finds
// those. This links near points to each until it has `incoming`, as far as their lists have room.
// A point left with none takes a link from a well-linked point instead.
void RepairLinks(Graph& graph, const CodeMatrix& codes, const GraphSettings& settings, size_t incoming,
                 const Execution& execution);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_LINK_REPAIR_H_
