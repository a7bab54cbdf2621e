#ifndef ROBUSTNN_CLIENT_CPP_VECTORS_H_
#define ROBUSTNN_CLIENT_CPP_VECTORS_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "robustnn/v1/vectors.pb.h"

namespace robustnn::client {

// A view of vectors that lie row after row in the caller's memory, which must outlive it.
class Vectors {
 public:
  Vectors(std::span<const float> values, size_t dimension)
      : Vectors(std::as_bytes(values), v1::ELEMENT_TYPE_FLOAT32, dimension) {}
  Vectors(std::span<const uint8_t> values, size_t dimension)
      : Vectors(std::as_bytes(values), v1::ELEMENT_TYPE_UINT8, dimension) {}
  // One vector.
  explicit Vectors(std::span<const float> values) : Vectors(values, values.size()) {}
  explicit Vectors(std::span<const uint8_t> values) : Vectors(values, values.size()) {}

  // INVALID_ARGUMENT unless the values make whole rows, which the other methods take for granted.
  absl::Status Validate() const;

  size_t dimension() const { return dimension_; }
  size_t rows() const { return bytes_.size() / row_bytes(); }
  size_t row_bytes() const { return dimension_ * element_bytes(); }

  // `count` rows from `first`, or as many as there are.
  Vectors Slice(size_t first, size_t count) const;

  // The wire forms: of any number of rows, and of a single one.
  v1::PackedVectors ToPacked() const;
  v1::Vector ToVector() const;

 private:
  Vectors(std::span<const std::byte> bytes, v1::ElementType type, size_t dimension)
      : bytes_(bytes), type_(type), dimension_(dimension) {}

  size_t element_bytes() const { return type_ == v1::ELEMENT_TYPE_UINT8 ? 1 : sizeof(float); }

  std::span<const std::byte> bytes_;
  v1::ElementType type_;
  size_t dimension_;
};

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_VECTORS_H_
