#ifndef ROBUSTNN_CORE_SPARSE_POPULARITY_H_
#define ROBUSTNN_CORE_SPARSE_POPULARITY_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/sparse/rating_matrix.h"
#include "core/sparse/rating_tally.h"
#include "core/sparse/ratings.h"
#include "core/sparse/recommendation.h"

namespace robustnn {

struct ItemTotal {
  std::string item;
  int64_t raters = 0;
  double sum = 0;
};

// Of each item in the allowed rows of `part`.
std::vector<ItemTotal> TotalsOf(RatingMatrix::Part part);

// Adds up the entries of each item, and orders them by raters, the most first, and then by name.
std::vector<ItemTotal> ByPopularity(std::vector<ItemTotal> totals);

// Brings `items` up to `limit` with the first of `popular` that are admitted, and new to both it and `user`.
// They go before any items with a negative score.
void FillWithPopular(std::span<const ItemTotal> popular, std::span<const Rating> user, RatingScale scale,
                     const ItemRule& rule, size_t limit, std::vector<Recommendation>& items);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_POPULARITY_H_
