#ifndef ROBUSTNN_CORE_DISTANCE_COORDINATE_NAMES_H_
#define ROBUSTNN_CORE_DISTANCE_COORDINATE_NAMES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"

namespace robustnn {

// Finds a collection's coordinates by name, or by their number from 0. Immutable.
class CoordinateNames {
 public:
  static constexpr size_t kLongestName = 128;

  // Coordinates that have only numbers.
  explicit CoordinateNames(size_t dimension) : dimension_(dimension) {}
  // Some of which have names, of any spelling.
  CoordinateNames(size_t dimension, absl::flat_hash_map<std::string, uint32_t> numbers)
      : dimension_(dimension), numbers_(std::move(numbers)) {}
  // `names` is empty or has one for each coordinate.
  static absl::StatusOr<CoordinateNames> Create(size_t dimension, std::span<const std::string> names);

  size_t dimension() const { return dimension_; }

  // INVALID_ARGUMENT says that `field` names an unknown coordinate.
  absl::StatusOr<uint32_t> Find(std::string_view field, const std::string& name) const;

 private:
  size_t dimension_;
  absl::flat_hash_map<std::string, uint32_t> numbers_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_COORDINATE_NAMES_H_
