#ifndef ROBUSTNN_CORE_SPARSE_RATING_TALLY_H_
#define ROBUSTNN_CORE_SPARSE_RATING_TALLY_H_

#include <cstdint>
#include <span>

#include "absl/container/btree_map.h"

namespace robustnn {

// What a collection's ratings are like.
struct RatingScale {
  // The least and the most, to three digits and leaving out wild ones.
  float lowest = 0;
  float highest = 0;
  // The default: twice the standard deviation of the ratings in that range, to two digits, or 1 if they are all alike.
  double missing_gap = 1;
  // Lower ratings count against an item: one standard deviation below the mean, or just above a dislike.
  float indifferent = 0;

  // The same, but wide enough for every rating where three digits cannot tell the ratings apart.
  RatingScale Unrounded() const;
};

// How often each rating occurs, to about three digits. Counts are whole, so a tally is the same in
// whatever order ratings came and went.
class RatingTally {
 public:
  using Counts = absl::btree_map<float, int64_t>;

  // Negative `times` take ratings away.
  void Add(std::span<const float> ratings, int64_t times = 1);

  const Counts& counts() const { return counts_; }
  int64_t total() const { return total_; }
  RatingScale Scale() const;

 private:
  float Quantile(double share) const;

  Counts counts_;
  int64_t total_ = 0;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_SPARSE_RATING_TALLY_H_
