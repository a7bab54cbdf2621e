#ifndef ROBUSTNN_CORE_DISTANCE_DISTANCE_H_
#define ROBUSTNN_CORE_DISTANCE_DISTANCE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// A distance as a user states it. proto/robustnn/v1/distance.proto describes each field.
namespace robustnn {

// The range of a weight that is not 0.
inline constexpr double kSmallestWeight = 1e-30;
inline constexpr double kLargestWeight = 1e30;

// `ignore` as a share of the usable coordinates, from 0 to below 1.
struct IgnoreShare {
  double value = 0;
};

// Undoes a collection's missing gap.
struct SkipMissing {};

// A number for every coordinate, or for some by name or number. Unset if both are empty.
struct PerCoordinate {
  std::vector<double> values;
  std::map<std::string, double> named;

  bool empty() const { return values.empty() && named.empty(); }
};

// Unset fields fall back to the collection's, then to the defaults.
struct Distance {
  std::optional<double> p;
  std::variant<std::monostate, uint32_t, IgnoreShare> ignore;
  PerCoordinate costs;
  std::optional<double> budget;
  PerCoordinate weights;
  std::vector<std::string> mask;
  std::variant<std::monostate, double, SkipMissing> missing_gap;
  std::optional<double> min_overlap;
};

// A coordinate that a pair dropped, and its gap after weights.
struct DroppedCoordinate {
  uint32_t coordinate = 0;
  double gap = 0;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_DISTANCE_H_
