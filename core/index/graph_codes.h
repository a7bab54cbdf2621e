#ifndef ROBUSTNN_CORE_INDEX_GRAPH_CODES_H_
#define ROBUSTNN_CORE_INDEX_GRAPH_CODES_H_

#include <optional>

#include "core/distance/code_matrix.h"
#include "core/distance/resolved_distance.h"
#include "core/index/point_set.h"

// Graphs only propose candidates, so they are built under a simple stand-in for the distance.
namespace robustnn {

// The nearer of L1 and L2.
inline double GraphNorm(const ResolvedDistance& distance) { return distance.p < 1.5 ? 1 : 2; }

// The codes with masked coordinates cleared and each hole filled with its column's mean; nothing
// if the points' own codes need neither.
std::optional<CodeMatrix> GraphCodes(const PointSet& points, const ResolvedDistance& distance);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_GRAPH_CODES_H_
