#ifndef ROBUSTNN_CORE_INDEX_PLAN_H_
#define ROBUSTNN_CORE_INDEX_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

namespace robustnn {

inline constexpr double kDefaultRecall = 0.95;

// How much of a segment's index a search visits. A width is the number of candidates that a graph
// search keeps.
struct Effort {
  static constexpr uint32_t kAllEmbeddings = std::numeric_limits<uint32_t>::max();

  uint32_t embeddings = kAllEmbeddings;
  uint32_t embedding_width = 4;
  // 0 leaves the whole graph out.
  uint32_t walk_width = 100;
  // The walk also keeps candidates within this share of the `limit`-th best. See BeamShape.
  double walk_margin = 0;
  // The search ends once `limit` points this near are known. That is checked after the fan-out
  // when `embeddings` is kAllEmbeddings, and otherwise after each embedding.
  std::optional<double> stop_distance;
};

// One way to search a segment. The default is the exact scan alone.
struct Plan {
  std::optional<Effort> effort;
  // Whether a query that did not reach `stop_distance` goes on to the exact scan.
  bool scan = true;
  // A query that lacks more coordinates than this is unlike those measured, and is scanned.
  size_t most_missing = SIZE_MAX;
};

// A plan and how it did on a set of probe queries.
struct MeasuredPlan {
  Plan plan;
  double recall = 1;
  // The recall that further queries like the probes can count on, given how few the probes were.
  double assured_recall = 1;
  // Processor time for one query sent alone.
  double seconds = 0;
  // The share of the probes that went on to the scan.
  double scanned = 1;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_PLAN_H_
