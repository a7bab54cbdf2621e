#ifndef ROBUSTNN_CORE_DISTANCE_VECTORS_H_
#define ROBUSTNN_CORE_DISTANCE_VECTORS_H_

#include <cstddef>
#include <cstdint>
#include <span>

namespace robustnn {

enum class ElementType : uint8_t { kFloat32, kUint8 };

constexpr size_t ElementBytes(ElementType type) { return type == ElementType::kFloat32 ? sizeof(float) : 1; }

// `count` rows of `dimension` values, back to back in memory that the caller owns. The memory
// needs no alignment, so it can be a field of a network message.
struct VectorsView {
  ElementType type = ElementType::kFloat32;
  size_t dimension = 0;
  size_t count = 0;
  const void* data = nullptr;

  static VectorsView Of(std::span<const float> values, size_t dimension) {
    return {ElementType::kFloat32, dimension, values.size() / dimension, values.data()};
  }
  static VectorsView Of(std::span<const uint8_t> values, size_t dimension) {
    return {ElementType::kUint8, dimension, values.size() / dimension, values.data()};
  }

  size_t row_bytes() const { return dimension * ElementBytes(type); }

  VectorsView Rows(size_t first, size_t rows) const {
    return {type, dimension, rows, static_cast<const uint8_t*>(data) + (first * row_bytes())};
  }

  // Writes `dimension` floats.
  void CopyRow(size_t row, float* out) const;
};

// Whether every value is a whole number from 0 to 255.
bool AreBytes(std::span<const float> values);
bool AreFinite(std::span<const float> values);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_DISTANCE_VECTORS_H_
