#ifndef ROBUSTNN_CORE_COLLECTION_SETTINGS_H_
#define ROBUSTNN_CORE_COLLECTION_SETTINGS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/distance/distance.h"
#include "core/distance/vectors.h"

namespace robustnn {

enum class Profile : uint8_t { kFast, kGuaranteed };

// What is fixed when a collection is created.
struct CollectionSettings {
  size_t dimension = 0;
  ElementType element_type = ElementType::kFloat32;
  Distance distance;
  // A segment of n points holds ceil(n^delta) embeddings.
  double delta = 0.15;
  Profile profile = Profile::kFast;
  // These two are for the guaranteed profile only.
  std::optional<double> epsilon;
  size_t expected_points = 0;
  // None, or one for each coordinate.
  std::vector<std::string> coordinate_names;
  // None, or the height, width and perhaps channels of the image that a vector is.
  std::vector<uint32_t> image_shape;
  // Whether sparse points are compared after subtracting each one's mean.
  bool center = false;

  bool sparse() const { return element_type == ElementType::kSparse; }
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SETTINGS_H_
