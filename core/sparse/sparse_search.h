#ifndef ROBUSTNN_CORE_SPARSE_SPARSE_SEARCH_H_
#define ROBUSTNN_CORE_SPARSE_SPARSE_SEARCH_H_

#include <span>

#include "core/index/point_set.h"
#include "core/index/search.h"
#include "core/runtime/cancellation.h"
#include "core/sparse/ratings.h"

namespace robustnn {

// The exact search of sparse points: offers `search` every point that shares an item with its query and that
// the capped bound cannot rule out. The query's coordinates are the items of `ratings`.
void SearchRatings(const PointSet& points, std::span<const Rating> ratings, Search& search,
                   const Cancellation& cancellation);

// Writes the point's value for each item of `ratings` as a search compares it, or NaN.
void ProjectRatings(const PointSet& points, uint32_t row, std::span<const Rating> ratings, float* out);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_SPARSE_SEARCH_H_
