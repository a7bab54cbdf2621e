#ifndef ROBUSTNN_CORE_DISTANCE_QUERY_H_
#define ROBUSTNN_CORE_DISTANCE_QUERY_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/distance/distance.h"
#include "core/distance/trimmed_kernels.h"
#include "core/distance/vectors.h"
#include "core/runtime/page_allocator.h"

namespace robustnn {

// One query vector with its distance, ready to be scored against points. Immutable.
class Query {
 public:
  // Copies row `row` of `vectors`, whose values must be finite.
  Query(VectorsView vectors, size_t row, const ResolvedDistance& distance);

  const ResolvedDistance& distance() const { return distance_; }
  std::span<const float> values() const { return values_; }
  // The same values, or nothing unless all of them are bytes.
  std::span<const uint8_t> bytes() const { return {bytes_.data(), bytes_.empty() ? 0 : values_.size()}; }

  Score ScoreOf(const float* point) const { return TrimFloats(values_, point, distance_); }
  // `point` is a row of a CodeMatrix.
  Score ScoreOf(const uint8_t* point) const;

 private:
  ResolvedDistance distance_;
  std::vector<float> values_;
  PageVector<uint8_t> bytes_;  // Padded like a row of a CodeMatrix.
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_QUERY_H_
