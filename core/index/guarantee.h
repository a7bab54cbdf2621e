#ifndef ROBUSTNN_CORE_INDEX_GUARANTEE_H_
#define ROBUSTNN_CORE_INDEX_GUARANTEE_H_

#include <cstddef>
#include <optional>

#include "core/distance/resolved_distance.h"

// The constants of the guaranteed profile. docs/algorithm.md derives them.
namespace robustnn {

// If a point is within r after dropping one budget, then with probability 0.95 some candidate is
// within distance_factor * r after dropping `budgets` of them.
struct Guarantee {
  size_t points = 0;
  double distance_factor = 1;
  double budgets = 1;
  size_t embeddings = 0;
  // An estimate for the vectors and the index.
  size_t memory_bytes = 0;
};

// `points` is at least 2.
Guarantee GuaranteeFor(size_t points, size_t dimension, const ResolvedDistance& distance, double delta,
                       std::optional<double> epsilon);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_GUARANTEE_H_
