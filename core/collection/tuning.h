#ifndef ROBUSTNN_CORE_COLLECTION_TUNING_H_
#define ROBUSTNN_CORE_COLLECTION_TUNING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "core/distance/distance.h"
#include "core/distance/vectors.h"
#include "core/index/calibration.h"

namespace robustnn {

// A user's sample queries, kept so that segments built later are measured on them too.
struct Tuning {
  // Tells it from the collection's other tunings, past and present; a later one has a higher stamp.
  uint64_t stamp = 0;
  ElementType type = ElementType::kFloat32;
  std::string data;
  // As the user stated it, and resolved.
  Distance distance;
  Demand demand;
  // As in Calibration, for the largest segment at the time.
  std::optional<double> remoteness;

  VectorsView Queries(size_t dimension) const {
    return {type, dimension, data.size() / (dimension * ElementBytes(type)), data.data()};
  }

  // Whether both are for the same searches, so that the newer makes the older obsolete.
  bool Replaces(const Tuning& other) const {
    return demand.distance == other.demand.distance && demand.limit == other.demand.limit;
  }
};

struct TunedSegment {
  size_t points = 0;
  MeasuredPlan before;
  MeasuredPlan after;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_TUNING_H_
