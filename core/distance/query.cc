#include "core/distance/query.h"

#include <algorithm>

#include "core/distance/code_matrix.h"

namespace robustnn {

Query::Query(VectorsView vectors, size_t row, const ResolvedDistance& distance)
    : distance_(distance), values_(vectors.dimension) {
  vectors.CopyRow(row, values_.data());
  if (vectors.type == ElementType::kUint8 || AreBytes(values_)) {
    bytes_.resize(CodeMatrix::StrideFor(values_.size()));
    std::ranges::transform(values_, bytes_.begin(), [](float value) { return static_cast<uint8_t>(value); });
  }
}

Score Query::ScoreOf(const uint8_t* point) const {
  if (!bytes_.empty()) return TrimBytes(bytes_.data(), point, bytes_.size(), distance_);
  thread_local std::vector<float> widened;
  widened.assign(point, point + values_.size());
  return ScoreOf(widened.data());
}

}  // namespace robustnn
