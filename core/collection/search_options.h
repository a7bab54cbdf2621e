#ifndef ROBUSTNN_CORE_COLLECTION_SEARCH_OPTIONS_H_
#define ROBUSTNN_CORE_COLLECTION_SEARCH_OPTIONS_H_

#include <cstdint>
#include <optional>

#include "core/distance/distance.h"
#include "core/index/plan.h"
#include "core/records/filter.h"

namespace robustnn {

// At most one of `recall`, `exact` and `effort` may be set.
struct SearchOptions {
  uint32_t limit = 10;
  // Overrides the collection's distance, field by field.
  Distance distance;
  // kDefaultRecall if unset.
  std::optional<double> recall;
  bool exact = false;
  std::optional<Effort> effort;
  // Only points at most this far are results.
  std::optional<double> radius;
  bool explain = false;
  // Rank after dropping as much as the guaranteed profile's promise allows.
  bool bicriteria = false;
  std::optional<Filter> filter;
  bool with_payload = false;
  // For recommending: leave out sparse points that have no item but the query's.
  bool wants_unseen = false;
  // For one shard of a sparse collection: that of all the shards' ratings, in place of its own.
  std::optional<double> default_missing_gap;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SEARCH_OPTIONS_H_
