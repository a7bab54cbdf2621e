#ifndef ROBUSTNN_CORE_DISTANCE_CODE_MATRIX_H_
#define ROBUSTNN_CORE_DISTANCE_CODE_MATRIX_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/runtime/page_allocator.h"

namespace robustnn {

// Rows of byte codes, padded with zeros so that kernels never handle a partial vector or tile.
class CodeMatrix {
 public:
  // The stride of the narrowest rows. Any other is a whole number of cache lines.
  static constexpr size_t kNarrowStride = 32;
  // Marks a missing value in the codes of floats, which stop one short of it.
  static constexpr uint8_t kHole = UINT8_MAX;
  // Storage reaches a multiple of this many rows.
  static constexpr size_t kTileRows = 8;

  static constexpr size_t StrideFor(size_t dimension) {
    return dimension <= kNarrowStride ? kNarrowStride : RoundUp(dimension, kCacheLine);
  }

  CodeMatrix() : CodeMatrix(0, 0) {}
  CodeMatrix(size_t rows, size_t dimension)
      : rows_(rows), dimension_(dimension), stride_(StrideFor(dimension)), bytes_(RoundUp(rows, kTileRows) * stride_) {}

  size_t rows() const { return rows_; }
  size_t dimension() const { return dimension_; }
  size_t stride() const { return stride_; }
  size_t MemoryBytes() const { return HeapBytes(bytes_); }

  const uint8_t* Row(size_t row) const { return bytes_.data() + (row * stride_); }
  uint8_t* Row(size_t row) { return bytes_.data() + (row * stride_); }
  std::span<const uint8_t> Code(size_t row) const { return {Row(row), dimension_}; }

  void serialize(auto& archive) { archive(rows_, dimension_, stride_, bytes_); }

 private:
  static constexpr size_t RoundUp(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

  size_t rows_;
  size_t dimension_;
  size_t stride_;
  PageVector<uint8_t> bytes_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_CODE_MATRIX_H_
