#ifndef ROBUSTNN_CORE_COLLECTION_RATING_STATE_H_
#define ROBUSTNN_CORE_COLLECTION_RATING_STATE_H_

#include <memory>
#include <mutex>
#include <vector>

#include "core/sparse/popularity.h"
#include "core/sparse/rating_tally.h"

namespace robustnn {

// What is known of all the live ratings of a sparse collection at one moment. A write makes a new one,
// and a merge keeps it. Thread-safe.
struct RatingState {
  explicit RatingState(RatingTally given = {}) : tally(std::move(given)), scale(tally.Scale()) {}

  const RatingTally tally;
  const RatingScale scale;
  // Worked out on first use.
  mutable std::once_flag ranked;
  mutable std::vector<ItemTotal> popular;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_RATING_STATE_H_
