#ifndef ROBUSTNN_CORE_DISTANCE_VECTORS_H_
#define ROBUSTNN_CORE_DISTANCE_VECTORS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace robustnn {

enum class ElementType : uint8_t { kFloat32, kUint8, kSparse };

constexpr size_t ElementBytes(ElementType type) { return type == ElementType::kFloat32 ? sizeof(float) : 1; }

// `count` rows of `dimension` values, back to back in memory that the caller owns. The memory
// needs no alignment, so it can be a field of a network message.
struct VectorsView {
  ElementType type = ElementType::kFloat32;
  size_t dimension = 0;
  size_t count = 0;
  const void* data = nullptr;
  // Sparse rows have no dimension, and are as in core/sparse/ratings.h. Row i ends where row i + 1 starts.
  const size_t* starts = nullptr;

  static VectorsView Of(std::span<const float> values, size_t dimension) {
    return {ElementType::kFloat32, dimension, values.size() / dimension, values.data()};
  }
  static VectorsView Of(std::span<const uint8_t> values, size_t dimension) {
    return {ElementType::kUint8, dimension, values.size() / dimension, values.data()};
  }

  bool sparse() const { return type == ElementType::kSparse; }
  // 0 if the rows are sparse.
  size_t row_bytes() const { return dimension * ElementBytes(type); }

  VectorsView Rows(size_t first, size_t rows) const {
    if (sparse()) return {type, 0, rows, data, starts + first};
    return {type, dimension, rows, static_cast<const uint8_t*>(data) + (first * row_bytes())};
  }

  std::string_view Bytes(size_t row) const {
    const auto* bytes = static_cast<const char*>(data);
    if (sparse()) return {bytes + starts[row], bytes + starts[row + 1]};
    return {bytes + (row * row_bytes()), row_bytes()};
  }

  // Writes `dimension` floats.
  void CopyRow(size_t row, float* out) const;
};

// Whether every value is a whole number from 0 to 255.
bool AreBytes(std::span<const float> values);
bool AreFinite(std::span<const float> values);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_VECTORS_H_
