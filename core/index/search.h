#ifndef ROBUSTNN_CORE_INDEX_SEARCH_H_
#define ROBUSTNN_CORE_INDEX_SEARCH_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/query.h"
#include "core/index/point_set.h"
#include "core/index/top_hits.h"
#include "core/runtime/cancellation.h"
#include "core/runtime/workers.h"

namespace robustnn {

// Distances computed.
struct Evaluations {
  uint64_t embedding = 0;  // Capped, on an embedding's coordinates.
  uint64_t capped = 0;     // Capped, on all coordinates.
  uint64_t exact = 0;

  Evaluations& operator+=(const Evaluations& other) {
    embedding += other.embedding;
    capped += other.capped;
    exact += other.exact;
    return *this;
  }
};

// One query on its way through the segments of a collection.
struct Search {
  const Query* query = nullptr;
  TopHits hits;
  // Rows to treat as absent from the segment at hand.
  std::span<const uint32_t> hidden;
  // Probes are damaged on purpose, and must not make a segment keep wider codes that no user needs.
  bool is_probe = false;
  // The rows of the segment at hand that may be results.
  const RowMask* mask = nullptr;
  // Cleared once a segment is answered from its index, or a distance that matters is inexact.
  bool exact = true;
  Evaluations evaluations;
  // Whether a sparse point must have an item that the query lacks.
  bool wants_unseen = false;

  Score ScoreOf(const PointSet& points, uint32_t row, Reach reach = {}) {
    ++evaluations.exact;
    return points.ScoreOf(*query, row, reach);
  }

  bool Admits(uint32_t row) const { return Allows(mask, row) && std::ranges::count(hidden, row) == 0; }

  // Returns whether it entered the hits.
  bool Keep(const Hit& hit) {
    exact = exact && hit.score.within_factor == 1;
    return hits.Offer(hit);
  }

  // Scores a row, and returns whether it entered the hits.
  bool Offer(const PointSet& points, uint32_t row) {
    return Admits(row) &&
           Keep({ScoreOf(points, row, {hits.reach(), hits.full() ? hits.worst().score.cut : 0}), &points, row});
  }
};

inline std::vector<Search*> Pointers(std::span<Search> searches) {
  std::vector<Search*> pointers;
  pointers.reserve(searches.size());
  for (Search& search : searches) pointers.push_back(&search);
  return pointers;
}

// Where work runs and what stops it. Cancelled work returns early, with results to be discarded.
struct Execution {
  Workers& workers;
  const Cancellation& cancellation;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_SEARCH_H_
