#ifndef ROBUSTNN_CORE_COLLECTION_RATING_STATE_H_
#define ROBUSTNN_CORE_COLLECTION_RATING_STATE_H_

#include <utility>

#include "core/sparse/rating_tally.h"

namespace robustnn {

// What is known of all the live ratings of a sparse collection at one moment. A write makes a new one,
// and a merge keeps it.
struct RatingState {
  explicit RatingState(RatingTally given = {}) : tally(std::move(given)), scale(tally.Scale()) {}

  const RatingTally tally;
  const RatingScale scale;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_RATING_STATE_H_
