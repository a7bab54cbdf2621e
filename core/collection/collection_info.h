#ifndef ROBUSTNN_CORE_COLLECTION_COLLECTION_INFO_H_
#define ROBUSTNN_CORE_COLLECTION_COLLECTION_INFO_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/collection/settings.h"
#include "core/index/guarantee.h"
#include "core/index/search.h"
#include "core/sparse/rating_tally.h"

namespace robustnn {

struct RatingSummary {
  size_t count = 0;
  size_t items = 0;
  RatingScale scale;
};

// What checking a sample of approximate answers against the exact scan has shown.
struct LiveRecall {
  size_t checks = 0;
  // The true results of the checked queries, and how many of them the answers had or tied with.
  size_t expected = 0;
  size_t found = 0;
  // Found over expected in the latest checks, if they expected any.
  std::optional<double> recent;
};

struct CollectionInfo {
  // These three come from the catalogue. With `damage`, nothing else is set.
  std::string name;
  std::vector<std::string> aliases;
  std::string damage;

  CollectionSettings settings;  // With the defaults filled in, but for `ignore`.
  uint32_t ignore = 0;          // For a query that lacks nothing.
  size_t points = 0;
  size_t indexed_points = 0;
  size_t deleted_points = 0;
  size_t segments = 0;
  size_t embeddings = 0;
  size_t memory_bytes = 0;
  bool indexing = false;
  double indexing_progress = 1;
  std::string indexing_error;
  // These four count from when the collection was created or loaded.
  Evaluations evaluations;    // On behalf of searches.
  size_t built_points = 0;    // Points indexed, once for each build that they were in.
  double slowed_seconds = 0;  // What writers waited for indexing to catch up.
  LiveRecall recall;
  // Set under the guaranteed profile.
  std::optional<Guarantee> guarantee;
  // Set if the collection is sparse.
  std::optional<RatingSummary> ratings;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_COLLECTION_INFO_H_
