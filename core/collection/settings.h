#ifndef ROBUSTNN_CORE_COLLECTION_SETTINGS_H_
#define ROBUSTNN_CORE_COLLECTION_SETTINGS_H_

#include <cstddef>

#include "core/distance/distance.h"
#include "core/distance/vectors.h"

namespace robustnn {

// What is fixed when a collection is created.
struct CollectionSettings {
  size_t dimension = 0;
  ElementType element_type = ElementType::kFloat32;
  Distance distance;
  // A segment of n points holds ceil(n^delta) embeddings.
  double delta = 0.15;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_SETTINGS_H_
