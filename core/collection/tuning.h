#ifndef ROBUSTNN_CORE_COLLECTION_TUNING_H_
#define ROBUSTNN_CORE_COLLECTION_TUNING_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "core/distance/vectors.h"
#include "core/index/calibration.h"

namespace robustnn {

// A user's sample queries, kept so that segments built later are measured on them too. Immutable.
class Tuning {
 public:
  Tuning(VectorsView queries, Demand demand)
      : shape_(queries),
        bytes_(static_cast<const uint8_t*>(queries.data),
               static_cast<const uint8_t*>(queries.data) + (queries.count * queries.row_bytes())),
        demand_(std::move(demand)) {}

  VectorsView queries() const { return {shape_.type, shape_.dimension, shape_.count, bytes_.data()}; }
  const Demand& demand() const { return demand_; }
  size_t MemoryBytes() const { return bytes_.size(); }

  // Whether both are for the same searches, so that the newer makes the older obsolete.
  bool Replaces(const Tuning& other) const {
    return demand_.distance == other.demand_.distance && demand_.limit == other.demand_.limit;
  }

 private:
  VectorsView shape_;
  std::vector<uint8_t> bytes_;
  Demand demand_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_TUNING_H_
