#ifndef ROBUSTNN_CORE_INDEX_INSERTION_ORDER_H_
#define ROBUSTNN_CORE_INDEX_INSERTION_ORDER_H_

#include <cstdint>
#include <vector>

#include "core/distance/code_matrix.h"
#include "core/index/graph_builder.h"
#include "core/index/twins.h"

namespace robustnn {

// The rows that stand for their twins, in the order that builds a graph fastest. They come in
// random rounds of doubling size, so each round finds a fair sample already linked. Within a round
// near rows follow each other, so an insert finds in cache most of what the last one visited.
std::vector<uint32_t> InsertionOrder(const CodeMatrix& codes, const Twins& twins, const GraphSettings& settings,
                                     const Execution& execution);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_INSERTION_ORDER_H_
