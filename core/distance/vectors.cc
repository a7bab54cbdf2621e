#include "core/distance/vectors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace robustnn {

void VectorsView::CopyRow(size_t row, float* out) const {
  const auto* bytes = static_cast<const uint8_t*>(Rows(row, 1).data);
  if (type == ElementType::kFloat32) {
    std::memcpy(out, bytes, row_bytes());
  } else {
    std::copy_n(bytes, dimension, out);
  }
}

bool AreFinite(std::span<const float> values) {
  unsigned finite = 0;
  for (const float value : values) finite += std::abs(value) <= std::numeric_limits<float>::max() ? 1 : 0;
  return finite == values.size();
}

bool AreBytes(std::span<const float> values) {
  // No early exit and no conversion to integer, so that the loop vectorises for any input.
  constexpr float kRounder = 1 << 23;
  unsigned misfits = 0;
  for (const float value : values) {
    misfits += static_cast<unsigned>((value + kRounder) - kRounder != value) + static_cast<unsigned>(value < 0) +
               static_cast<unsigned>(value > UINT8_MAX);
  }
  return misfits == 0;
}

}  // namespace robustnn
