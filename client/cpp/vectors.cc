#include "client/cpp/vectors.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "fmt/core.h"

namespace robustnn::client {

static_assert(std::endian::native == std::endian::little, "floats are sent as they lie in memory");

absl::Status Vectors::Validate() const {
  if (dimension_ > 0 && dimension_ <= std::numeric_limits<uint32_t>::max() && bytes_.size() % row_bytes() == 0) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      fmt::format("{} values do not make whole vectors of dimension {}", bytes_.size() / element_bytes(), dimension_));
}

Vectors Vectors::Slice(size_t first, size_t count) const {
  first = std::min(first, rows());
  count = std::min(count, rows() - first);
  return {bytes_.subspan(first * row_bytes(), count * row_bytes()), type_, dimension_};
}

v1::PackedVectors Vectors::ToPacked() const {
  v1::PackedVectors packed;
  packed.set_element_type(type_);
  packed.set_dimension(static_cast<uint32_t>(dimension_));
  packed.set_data(bytes_.data(), bytes_.size());
  return packed;
}

v1::Vector Vectors::ToVector() const {
  v1::Vector vector;
  if (type_ == v1::ELEMENT_TYPE_UINT8) {
    vector.set_uint8(bytes_.data(), bytes_.size());
  } else {
    vector.set_float32(bytes_.data(), bytes_.size());
  }
  return vector;
}

}  // namespace robustnn::client
