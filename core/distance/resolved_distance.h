#ifndef ROBUSTNN_CORE_DISTANCE_RESOLVED_DISTANCE_H_
#define ROBUSTNN_CORE_DISTANCE_RESOLVED_DISTANCE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/distance/coordinate_names.h"
#include "core/distance/costs.h"
#include "core/distance/distance.h"

namespace robustnn {

// A distance with every field settled and checked. Copies share the arrays.
struct ResolvedDistance {
  // How `ignore` shrinks for a query that lacks coordinates.
  enum class Rule : uint8_t { kCount, kShare, kDefault };

  double p = 1;
  // For a query that lacks nothing; 0 with costs.
  uint32_t ignore = 0;
  Rule rule = Rule::kCount;
  double share = 0;
  std::shared_ptr<const Costs> costs;
  // Null if all are 1.
  std::shared_ptr<const std::vector<double>> weights;
  std::optional<double> missing_gap;
  double min_overlap = 0.5;
  // The coordinates that are not masked.
  size_t active = 0;

  uint32_t IgnoreFor(size_t usable) const;
  double Weight(size_t coordinate) const { return weights ? (*weights)[coordinate] : 1; }
  // About how many coordinates a pair drops.
  uint32_t UsuallyDropped() const;
  // The same distance with `ignore`, or the budget, stretched to `budgets` times as much. With costs
  // there is room for one more coordinate. INVALID_ARGUMENT if that would drop everything.
  absl::StatusOr<ResolvedDistance> Stretched(double budgets) const;

  // The same distance on just these of its coordinates, which may repeat. It may leave nothing to keep.
  ResolvedDistance Pick(std::span<const uint32_t> coordinates) const;

  // Whether both give the same distances to a query that lacks nothing.
  bool operator==(const ResolvedDistance& other) const;
};

// `base` with the fields that `changes` sets replaced. INVALID_ARGUMENT names a field that is wrong.
absl::StatusOr<ResolvedDistance> Resolve(const Distance& changes, const CoordinateNames& names,
                                         ResolvedDistance base = {.rule = ResolvedDistance::Rule::kDefault});
// Likewise, while it is not known how many coordinates there are to drop from.
absl::StatusOr<ResolvedDistance> Overlay(const Distance& changes, const CoordinateNames& names, ResolvedDistance base);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_RESOLVED_DISTANCE_H_
