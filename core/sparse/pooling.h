#ifndef ROBUSTNN_CORE_SPARSE_POOLING_H_
#define ROBUSTNN_CORE_SPARSE_POOLING_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/sparse/rating_matrix.h"
#include "core/sparse/rating_tally.h"
#include "core/sparse/ratings.h"
#include "core/sparse/recommendation.h"

namespace robustnn {

struct Rater {
  const RatingMatrix* matrix = nullptr;
  uint32_t row = 0;
};

// The best `limit` of the items that `neighbors` have rated and `user` has not. The result depends on the
// neighbours' ratings and order, and not on the matrices that hold them.
//
// Each user is a vector of unit length, with 0 for an item not rated or rated indifferent, and wild ratings
// brought within `scale`.
// A ridge regression finds the mix of neighbours that best explains the user, and an item's score is its value
// in that mix. Unlike a mean weighted by similarity, this does not count twice what many neighbours have in common.
std::vector<Recommendation> Pool(std::span<const Rating> user, std::span<const Rater> neighbors, RatingScale scale,
                                 const ItemRule& rule, size_t limit);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_POOLING_H_
