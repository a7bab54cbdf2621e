#ifndef ROBUSTNN_CORE_COLLECTION_SEARCH_RESULT_H_
#define ROBUSTNN_CORE_COLLECTION_SEARCH_RESULT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/collection/search_options.h"
#include "core/distance/distance.h"
#include "core/index/search.h"
#include "core/records/payload.h"
#include "core/runtime/cancellation.h"

namespace robustnn {

struct Neighbor {
  std::string id;
  double distance = 0;
  // The usable coordinates that the point has.
  uint32_t overlap = 0;
  // Above 1 only if the knapsack hit its work limit: `distance` is at most this many times the true one.
  double within_factor = 1;
  // With `explain`: largest gap first, and none of 0.
  std::vector<DroppedCoordinate> dropped;
  // With `with_payload`.
  EncodedPayload payload;
  // The distance with nothing dropped.
  double untrimmed = 0;
};

struct SearchResult {
  // Ordered by distance, then by the distance with nothing dropped, then by id.
  std::vector<Neighbor> neighbors;
  bool exact = true;
  uint32_t ignore = 0;
  // Set if the distance has costs.
  std::optional<double> budget;
  // With `explain` in a sparse collection: the query's items, which are its coordinates.
  std::vector<std::string> items;
};

// Adds what another shard found for the same query, and keeps the best `limit`.
void MergeResult(SearchResult other, size_t limit, SearchResult& result);

// Copies out what a finished search found, so that it outlives the segments. `ratings` are those of a sparse query.
SearchResult Conclude(Search search, const SearchOptions& options, const Cancellation& cancellation,
                      std::span<const Rating> ratings = {});

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SEARCH_RESULT_H_
