#ifndef ROBUSTNN_CORE_DISTANCE_DISTANCE_H_
#define ROBUSTNN_CORE_DISTANCE_DISTANCE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>

#include "absl/status/statusor.h"

namespace robustnn {

// `ignore` as a share of the coordinates, from 0 to below 1.
struct IgnoreShare {
  double value = 0;
};

// A distance as a user states it: the Lp norm of the gaps left after dropping the `ignore` largest.
// Unset fields fall back to the collection's, then to the defaults.
struct Distance {
  std::optional<double> p;
  std::variant<std::monostate, uint32_t, IgnoreShare> ignore;
};

// A distance with every field settled and checked against a dimension.
struct ResolvedDistance {
  double p = 1;
  uint32_t ignore = 0;

  bool operator==(const ResolvedDistance&) const = default;
};

// `base` with the fields that `changes` sets replaced.
Distance Override(Distance base, const Distance& changes);

// INVALID_ARGUMENT names the field that is out of range.
absl::StatusOr<ResolvedDistance> Resolve(const Distance& distance, size_t dimension);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_DISTANCE_H_
